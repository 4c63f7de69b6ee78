/* What the rest of the library needs of the OpenMP subject. */
#pragma once

#include "preload/sample/thread.h"

/* In a forked child, before its threads restart. */
void openmp_forget(void);

/* After every dlclose, also in a process that is not profiled. */
void openmp_forget_unloaded(void);

/* A new thread takes over an ended one's state. */
void openmp_thread_begins(struct sampled_thread *thread);

/* These need the set-up lock. The first is for a thread that gets a new record in the store. */
void openmp_thread_forget_records(struct sampled_thread *thread);
void openmp_thread_free(struct sampled_thread *thread);
