/* The wall time that a run would save without some of its waits for locks. docs/locks.md has the method. */
#pragma once

#include "cli/findings/rules.h"

/* What each thread does apart from waiting. */
struct thread_work {
    double cpu_s, ready_s;
    double held_up_s; /* Off the CPU but not idle, which may be why it holds a lock for so long. */
};

/* One for each thread of the model. */
struct thread_work *measure_thread_work(const struct run *run);

/* `is_removed` has an entry for each site. */
double saved_without_lock_waits_s(const struct run *run, const struct thread_work *work,
                                  const bool *is_removed);
