/* The process's age by the CPU's cycle counter, once core/fast_clock.c has found its rate. Safe in a signal
 * handler. */
#pragma once

#include "preload/sample/system.h"

extern struct fast_clock {
    uint64_t ns_per_tick; /* Times 2^(64 - CYCLE_COUNTER_MAX_NS_LOG2); 0 while the counter is not in use. */
    uint64_t origin_ticks;
} fast_clock;

/* Asks `other_clock` while the counter is not in use. */
static ALWAYS_INLINE uint64_t cycle_age_ns(uint64_t (*other_clock)(void))
{
    uint64_t ns_per_tick = __atomic_load_n(&fast_clock.ns_per_tick, __ATOMIC_ACQUIRE);

    if (UNLIKELY(!ns_per_tick))
        return other_clock();
    /* Scaled so that the answer is the high word of one product. */
    return (uint64_t)((unsigned __int128)((read_cycle_counter() - fast_clock.origin_ticks)
                                          << CYCLE_COUNTER_MAX_NS_LOG2) *
                          ns_per_tick >>
                      64);
}
