/* A thread's table of waits. Safe in a host's signal handler. */
#pragma once

#include "preload/subjects/locks/state.h"

/* Adds the waits and the time of `sum` to the record with its key. Returns that, or NULL without room. */
struct lock_wait_record *lock_records_add(struct sampled_thread *thread, struct lock_wait_record sum);

/* Made at the thread's first wait. NULL without room. */
struct lock_thread_record *lock_thread_record(struct sampled_thread *thread);

/* For a thread that gets a new record in the store, or is about to be unmapped. */
void lock_records_forget(struct sampled_thread *thread);
