/* The process's age from the cheapest sound clock, for wrappers that time every call. That is the
 * CPU's cycle counter where the kernel itself keeps time by it, and else the monotonic clock. */
#pragma once

#include "preload/sample/system.h"

extern struct fast_clock {
    uint64_t ns_per_tick; /* Times 2^(64 - CYCLE_COUNTER_MAX_NS_LOG2); 0 while the counter is not in use. */
    uint64_t origin_ticks;
} fast_clock;

/* Takes the first of the two readings that give the counter's rate. */
void fast_clock_reset(void);

/* The host is about to forbid the counter, which the vDSO reads too. From now on, clocks are system calls. */
void fast_clock_give_up(void);

uint64_t slow_age_ns(void);

static inline uint64_t fast_age_ns(void)
{
    uint64_t ns_per_tick = __atomic_load_n(&fast_clock.ns_per_tick, __ATOMIC_ACQUIRE);

    if (UNLIKELY(!ns_per_tick))
        return slow_age_ns();
    /* Scaled so that the answer is the high word of one product. */
    return (uint64_t)((unsigned __int128)((read_cycle_counter() - fast_clock.origin_ticks)
                                          << CYCLE_COUNTER_MAX_NS_LOG2) *
                          ns_per_tick >>
                      64);
}
