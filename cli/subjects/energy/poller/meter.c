#include "cli/subjects/energy/poller/meter.h"

/* More than any socket draws. */
#define MAX_WATTS 1000.0

/* RAPL's 32 bits at its finest usual unit, 2^-16 J. */
#define SMALLEST_USUAL_RANGE_UJ 65536000000ULL

/* A counter is taken to need a second for its range, however small it says that is. */
static bool could_hide_wrap(const struct meter *meter, uint64_t elapsed_ns)
{
    uint64_t range_uj = meter->range_uj ? meter->range_uj : SMALLEST_USUAL_RANGE_UJ;

    return elapsed_ns > NS_PER_S && MAX_WATTS * (double)elapsed_ns / NS_PER_US >= (double)range_uj;
}

/* A counter that is reset also steps back, and as a wrap that would be a spike. */
static bool could_be_wrap(const struct meter *meter, uint64_t step_uj, uint64_t elapsed_ns)
{
    enum { LEEWAY = 16 };

    return meter->range_uj &&
           ((double)step_uj <= MAX_WATTS * (double)max_u64(elapsed_ns, NS_PER_S) / NS_PER_US ||
            step_uj / LEEWAY <= meter->largest_step_uj);
}

static void add_step(struct meter *meter, uint64_t counter_uj, uint64_t elapsed_ns)
{
    bool went_back = counter_uj < meter->last_uj;
    uint64_t step_uj =
        went_back ? excess_u64(meter->range_uj, meter->last_uj) + counter_uj : counter_uj - meter->last_uj;

    if (could_hide_wrap(meter, elapsed_ns) || (went_back && !could_be_wrap(meter, step_uj, elapsed_ns))) {
        meter->sum.unknown_ns += elapsed_ns;
        return;
    }
    meter->sum.energy_uj += step_uj;
    meter->largest_step_uj = max_u64(meter->largest_step_uj, step_uj);
}

struct energy_value meter_advance(struct meter *meter, uint64_t counter_uj, uint64_t at_ns)
{
    if (counter_uj == ENERGY_NOT_READ)
        return (struct energy_value){ENERGY_NOT_READ, meter->sum.unknown_ns};
    if (meter->has_begun)
        add_step(meter, counter_uj, at_ns - meter->last_at_ns);
    meter->has_begun = true;
    meter->last_uj = counter_uj;
    meter->last_at_ns = at_ns;
    return meter->sum;
}
