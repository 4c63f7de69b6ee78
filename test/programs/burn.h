/* Lets a test program spend a known CPU time in a known function. */
#pragma once

#include <time.h>

#if defined(__clang__)
#define NOT_MERGED __attribute__((noinline))
#else
#define NOT_MERGED __attribute__((noinline, noclone, no_icf))
#endif

#ifdef __cplusplus
#define HOT extern "C" NOT_MERGED
#else
#define HOT NOT_MERGED
#endif

static inline double clock_seconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double cpu_seconds(void)
{
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

/* A clock is read once in this many turns of the loop. */
#ifndef BURN_STEP
#define BURN_STEP 500000
#endif

/* Spends thread CPU time in the body of the function that uses it. Reading the CPU clock lets the
 * scheduler switch threads between its ticks, and on a busy machine a thread can then miss every tick,
 * and with it every CPU timer. So that clock is read only when the time may be up. */
#define BURN(seconds) \
    for (double left_ = (seconds), end_ = cpu_seconds() + left_; left_ > 0; left_ = end_ - cpu_seconds()) \
        for (double next_ = clock_seconds(CLOCK_MONOTONIC) + left_; clock_seconds(CLOCK_MONOTONIC) < next_;) \
            for (int i_ = 0; i_ < BURN_STEP; i_++) \
    __asm__ volatile("")
