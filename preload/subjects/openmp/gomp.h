/* What gomp_task.c needs of gomp.c. */
#pragma once

#include "preload/subjects/openmp/runtime.h"

/* GOMP_task's. Older programs pass fewer words; the runtime reads those that the flags announce. */
typedef void task_function(long body, long data, long copy, long bytes, long alignment, long may_defer,
                           long flags, long dependences, long priority, long event);

/* A task that cannot be deferred waits for its dependences inside GOMP_task. */
static inline bool waits_for_dependences(long may_defer, long flags)
{
    const long has_dependences = 8;

    return !(uint8_t)may_defer && (flags & has_dependences);
}

struct task_call {
    task_function *function;
    long body;
};

/* Counts a task, and says how to go on: into the runtime if nothing is left to do afterwards. */
struct task_call gomp_prepare_task(long body, bool may_wait);
