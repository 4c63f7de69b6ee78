/* The events of --count: groups of perf events per thread, each read with one system call.
 *
 * Reading needs a descriptor, so these are the only ones that we keep. They have high numbers, and each
 * use first checks that the number is still ours. Safe in a signal handler. */
#pragma once

#include <linux/perf_event.h>

#include "common/subjects/counters/format.h"
#include "preload/sample/descriptor.h"

/* What PAPI made of the events' names. A preset may be a weighted sum of native events. Those that do not
 * fit the hardware together are in several groups, which the kernel lets take turns. */
extern struct counter_plan {
    uint32_t event_count, native_count;
    uint32_t leaders; /* A bit for each native event that starts a group. */
    uint8_t
        logged_native[MAX_COUNTED_EVENTS]; /* For page faults, the native event plus 1; see node_counts.h. */
    struct perf_event_attr natives[MAX_NATIVE_EVENTS];
    int64_t weights[MAX_COUNTED_EVENTS][MAX_NATIVE_EVENTS];
} counter_plan;

#define GROUP_READ_FORMAT \
    (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct group_reading {
    uint64_t count, enabled_ns, running_ns;
    int64_t values[MAX_NATIVE_EVENTS];
};

struct counters {
    struct counts_record *record;
    struct counts_record of_earlier_threads;
    uint32_t open_count; /* 0 unless the thread counts. */
    struct descriptor events[MAX_NATIVE_EVENTS];
};

/* Adds to each event its part of a group's reading, scaled up if the group has not run all the time. */
void counters_add_group(const struct group_reading *group, uint32_t leader, int64_t *values);

/* The totals since the thread began. Fails if the host has closed a group. */
bool counters_read(const struct counters *counters, int64_t values[MAX_COUNTED_EVENTS]);

/* Brings the record up to date; any thread may. */
void counters_save(struct counters *counters);

/* Adds what was counted since `before` was read. */
void counters_add_since(const struct counters *counters, const int64_t *before, struct counts_record *sum);

void counters_close(struct counters *counters);
