/* Blocking calls on a source that could interrupt them; see sample/wait.h. */
#pragma once

#include "preload/sample/thread.h"

static inline bool waits_are_timed(void)
{
    return current_thread && current_thread->trigger.rests_in_waits;
}

bool system_call_waits(long number);

/* Calls a function of up to seven words while the trigger rests. */
long timed_call(void *function, long a, long b, long c, long d, long e, long f, long g);
