/* The events of --count: a group of perf events per thread, read with one system call.
 *
 * Reading needs a descriptor, so these are the only ones that we keep. They have high numbers, and each
 * use first checks that the number is still ours. Safe in a signal handler. */
#pragma once

#include <linux/perf_event.h>

#include "common/format.h"

enum { MAX_NATIVE_EVENTS = 16 };

/* What PAPI made of the events' names. A preset may be a weighted sum of native events. */
extern struct counter_plan {
    uint32_t event_count, native_count;
    struct perf_event_attr natives[MAX_NATIVE_EVENTS];
    int64_t weights[MAX_COUNTED_EVENTS][MAX_NATIVE_EVENTS];
} counter_plan;

struct counters {
    struct counts_record *record;
    struct counts_record of_earlier_threads;
    uint32_t open_count; /* 0 unless the thread counts. */
    int fds[MAX_NATIVE_EVENTS];
    uint64_t ids[MAX_NATIVE_EVENTS];
};

/* The totals since the thread began. Fails if the host has closed the group. */
bool counters_read(const struct counters *counters, int64_t values[MAX_COUNTED_EVENTS]);

/* Brings the record up to date; any thread may. */
void counters_save(struct counters *counters);

void counters_close(struct counters *counters);
