#include "preload/source/counting.h"

#include <string.h>

#include "common/subjects/counters/events.h"
#include "preload/core/setup_lock.h"
#include "preload/source/counter_plan.h"
#include "preload/source/high_descriptor.h"

static struct {
    char events[EVENT_LIST_BYTES];
    uint32_t uncounted;
} list;

static bool open_groups(struct counters *counters)
{
    bool works = true;

    own_descriptor_begins();
    for (uint32_t i = 0, leader = 0; i < counter_plan.native_count && works; i++) {
        leader = counter_plan.leaders >> i & 1 ? i : leader;
        long fd = descriptor_move_high(open_native_event(i, leader == i ? -1 : counters->fds[leader]));
        works = fd >= 0 && SYSTEM(ioctl, fd, PERF_EVENT_IOC_ID, &counters->ids[i]) == 0;
        if (works)
            counters->fds[counters->open_count++] = (int)fd;
    }
    for (uint32_t i = 0; i < counters->open_count && works; i++)
        works = !(counter_plan.leaders >> i & 1) ||
                SYSTEM(ioctl, counters->fds[i], PERF_EVENT_IOC_ENABLE, 0) == 0;
    if (!works)
        counters_close(counters);
    own_descriptor_ends();
    return works;
}

void counting_start(struct sampled_thread *thread)
{
    struct counters *counters = &thread->counters;
    size_t bytes = sizeof *counters->record;

    if (!counter_plan.native_count ||
        (!counters->record &&
         !(counters->record = store_add(BLOCK_COUNTS, thread->tree.owner, bytes, bytes, bytes))))
        return;
    counters->of_earlier_threads = *counters->record;
    if (!open_groups(counters))
        counters->record->has_gaps = true;
    node_counts_start(thread);
}

void counting_stop(struct sampled_thread *thread)
{
    if (!thread->counters.open_count)
        return;
    node_counts_stop(thread);
    own_descriptor_begins();
    counters_close(&thread->counters);
    own_descriptor_ends();
}

void counting_inherit(void)
{
    if (*list.events)
        store_add_bytes(BLOCK_COUNTED_EVENTS, 0, list.events, strlen(list.events));
    sampler.record->uncounted_events = list.uncounted;
}

bool counting_prepare(const char *wanted, struct sampled_thread *first, struct text *reason)
{
    struct text events = text_over(list.events, sizeof list.events);

    expand_event_list(wanted, &events);
    list.uncounted = counter_plan_make(list.events, wanted, reason);
    counting_start(first);
    if (counter_plan.native_count && !first->counters.open_count)
        TEXT_ADD(reason, reason->length ? " " : "", list.events,
                 " cannot be counted: 'ulimit -n' leaves too few descriptors.");
    counting_inherit();
    return !reason->length;
}
