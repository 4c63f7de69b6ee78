/* Each thread's counters, from a private copy of PAPI, so that the program may have its own.
 * All of this needs the session's lock. */
#pragma once

#include <sys/types.h>

#include "lsb/options.h"

#define UNKNOWN_COUNT INT64_MIN

struct counts {
    int64_t of[MAX_COUNTERS];
};

/* Finds which of the events can be counted. The file's header names the others, and why. */
void counters_choose(const struct event_choice events[MAX_COUNTERS], bool complains);
size_t counter_count(void);
const char *counter_name(size_t counter);

/* Any thread may read another's. A thread's own first reading starts them. */
struct counts counters_read(pid_t thread);
struct counts counts_between(struct counts start, struct counts end);

void counters_end_thread(void);
void counters_end(void);

/* In a forked child, whose descriptors still count its parent. */
void counters_disown(void);
