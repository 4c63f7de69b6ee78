/* This host's costs, for commands that keep them with their results. */
#pragma once

#include "cli/model/overhead.h"

struct calibration {
    struct costs costs;
    uint64_t measured_unix_s;
};

/* The kept one if it is under an hour old. Otherwise measures, in a process of its own, and keeps that. */
struct calibration recent_calibration(void);
