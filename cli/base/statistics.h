/* The statistics behind the reports. */
#pragma once

struct interval {
    double low, high;
};

/* Wilson's 95% interval for a share that was estimated from independent samples. */
struct interval share_interval(double share, double samples);
