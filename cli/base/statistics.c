#include "cli/base/statistics.h"

#include <math.h>

struct interval share_interval(double share, double samples)
{
    const double z = 1.959963985;

    if (samples <= 0)
        return (struct interval){0, 1};
    share = fmin(fmax(share, 0), 1);
    double pull = z * z / samples, centre = (share + pull / 2) / (1 + pull);
    double half = z * sqrt(share * (1 - share) / samples + pull / (4 * samples)) / (1 + pull);
    return (struct interval){fmin(share, fmax(centre - half, 0)), fmax(share, fmin(centre + half, 1))};
}
