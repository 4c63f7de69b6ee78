#include "preload/source/counting.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "preload/private/papi_sandbox.h"
#include "preload/setup_lock.h"
#include "preload/source/papi.h"
#include "preload/source/perf_event.h"

static const char *event_list;

static bool add_events(int eventset, const struct papi_view *view, struct text *reason)
{
    for (const char *name = event_list; name; name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL) {
        struct text event = TEXT(PAPI_MAX_STR_LEN);
        size_t known = view->group_size;
        int code;
        text_add_bytes(&event, name, strcspn(name, ","));
        text_cut(reason, 0);
        TEXT_ADD(reason, event.chars, " cannot be counted: ");
        if (!event_look_up(event.chars, &code, reason))
            return false;
        int result = papi.add_event(eventset, code);
        if (result != PAPI_OK || view->group_size > MAX_NATIVE_EVENTS) {
            TEXT_ADD(reason, result == PAPI_ECNFLCT || result == PAPI_OK
                                 ? "it is named twice, or does not fit beside the others"
                                 : papi.strerror(result));
            return false;
        }
        for (; known < view->group_size; known++)
            if (!perf_event_can_count(&counter_plan.natives[known], reason))
                return false;
        counter_plan.event_count++;
    }
    text_cut(reason, 0);
    return true;
}

/* Reading made-up counts through PAPI shows how it combines them, so threads need not call it. */
static bool learn_weights(int eventset, struct papi_view *view)
{
    const int64_t unit = 1 << 20;
    long long results[MAX_COUNTED_EVENTS], expected[MAX_COUNTED_EVENTS] = {0};
    int64_t *counts = view->made_up_counts;

    for (uint32_t native = 0; native < view->group_size; native++) {
        counts[native] += unit;
        if (papi.read(eventset, results) != PAPI_OK)
            return false;
        for (uint32_t event = 0; event < counter_plan.event_count; event++) {
            counter_plan.weights[event][native] = (results[event] - expected[event]) / unit;
            expected[event] += counter_plan.weights[event][native] * unit;
            if (results[event] != expected[event])
                return false;
        }
    }
    return true;
}

static bool make_plan(struct text *reason)
{
    struct papi_view view;
    int eventset = PAPI_NULL;
    bool is_ready = papi_sandbox_enter(&view) && papi.create_eventset(&eventset) == PAPI_OK;

    view.group = counter_plan.natives;
    is_ready = is_ready && add_events(eventset, &view, reason) && papi.start(eventset) == PAPI_OK &&
               learn_weights(eventset, &view);
    counter_plan.native_count = view.group_size;
    if (!is_ready && !reason->length)
        TEXT_ADD(reason, event_list,
                 " cannot be counted: PAPI does not give plain sums of perf events for it");
    papi.stop(eventset, NULL);
    papi.cleanup_eventset(eventset);
    papi.destroy_eventset(&eventset);
    papi_sandbox_leave(&view);
    return is_ready;
}

/* Ours stay in the top quarter of the host's allowance, or above what nearly any host uses. */
static long move_high(long fd)
{
    const uint64_t ample_limit = 4096;
    long moved = fd < 0 ? fd
                        : SYSTEM(fcntl, fd, F_DUPFD_CLOEXEC,
                                 min_u64(resource_limit(RLIMIT_NOFILE), ample_limit) / 4 * 3);

    if (fd >= 0)
        SYSTEM(close, fd);
    return moved;
}

static bool open_group(struct counters *counters)
{
    int64_t unused[MAX_COUNTED_EVENTS];

    own_descriptor_begins();
    for (uint32_t i = 0; i < counter_plan.native_count && counters->open_count == i; i++) {
        long fd = move_high(SYSTEM(perf_event_open, &counter_plan.natives[i], 0, -1,
                                   i ? counters->fds[0] : -1, PERF_FLAG_FD_CLOEXEC));
        if (fd >= 0 && SYSTEM(ioctl, fd, PERF_EVENT_IOC_ID, &counters->ids[i]) == 0)
            counters->fds[counters->open_count++] = (int)fd;
    }
    /* A group that the hardware has no room for reads as empty. */
    bool works = counters->open_count == counter_plan.native_count &&
                 SYSTEM(ioctl, counters->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 &&
                 counters_read(counters, unused);
    if (!works)
        counters_close(counters);
    own_descriptor_ends();
    return works;
}

void counting_start(struct thread *thread)
{
    struct counters *counters = &thread->counters;
    size_t bytes = sizeof *counters->record;

    if (!counter_plan.event_count ||
        (!counters->record &&
         !(counters->record = store_add(BLOCK_COUNTS, thread->tree.owner, bytes, bytes, bytes))))
        return;
    counters->of_earlier_threads = *counters->record;
    if (!open_group(counters))
        counters->record->has_gaps = true;
}

void counting_stop(struct thread *thread)
{
    if (!thread->counters.open_count)
        return;
    own_descriptor_begins();
    counters_close(&thread->counters);
    own_descriptor_ends();
}

void counting_inherit(void)
{
    if (counter_plan.event_count)
        store_add_bytes(BLOCK_COUNTED_EVENTS, 0, event_list, strlen(event_list));
}

bool counting_prepare(const char *events, struct thread *first, struct text *reason)
{
    event_list = events;
    if (papi_load(reason) && make_plan(reason))
        counting_start(first);
    if (!first->counters.open_count) {
        counter_plan.event_count = 0;
        if (!reason->length)
            TEXT_ADD(reason, events,
                     " cannot be counted together: the hardware has too few counters, so drop some");
    }
    counting_inherit();
    return first->counters.open_count;
}
