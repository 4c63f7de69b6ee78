/* Sets up the events of --count; sample/counters.h reads them. Callers hold the set-up lock. */
#pragma once

#include "common/text.h"
#include "preload/sample/thread.h"

/* Has PAPI turn the names into a plan, and tries it on the first thread, before that has a source. */
bool counting_prepare(const char *events, struct sampled_thread *first, struct text *reason);

/* In a new store, after a fork. */
void counting_inherit(void);

/* A thread that cannot count is marked in its record. */
void counting_start(struct sampled_thread *thread);
void counting_stop(struct sampled_thread *thread);
