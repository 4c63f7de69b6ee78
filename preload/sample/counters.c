#include "preload/sample/counters.h"

#include "preload/sample/system.h"

struct counter_plan counter_plan;

static bool is_still_ours(const struct counters *counters, uint32_t index)
{
    uint64_t id = 0;

    return SYSTEM(ioctl, counters->fds[index], PERF_EVENT_IOC_ID, &id) == 0 && id == counters->ids[index];
}

bool counters_read(const struct counters *counters, int64_t values[MAX_COUNTED_EVENTS])
{
    struct {
        uint64_t count;
        int64_t values[MAX_NATIVE_EVENTS];
    } group = {0};

    if (!counters->open_count || !is_still_ours(counters, 0) ||
        SYSTEM(read, counters->fds[0], &group, sizeof group) <= 0 || group.count != counters->open_count)
        return false;
    for (uint32_t event = 0; event < counter_plan.event_count; event++) {
        values[event] = 0;
        for (uint32_t native = 0; native < counters->open_count; native++)
            values[event] += counter_plan.weights[event][native] * group.values[native];
    }
    return true;
}

void counters_save(struct counters *counters)
{
    int64_t values[MAX_COUNTED_EVENTS];

    if (!counters->open_count)
        return;
    if (!counters_read(counters, values)) {
        counters->record->has_gaps = true;
        return;
    }
    for (uint32_t event = 0; event < counter_plan.event_count; event++)
        counters->record->values[event] = counters->of_earlier_threads.values[event] + values[event];
}

void counters_close(struct counters *counters)
{
    for (uint32_t i = 0; i < counters->open_count; i++)
        if (is_still_ours(counters, i))
            SYSTEM(close, counters->fds[i]);
    counters->open_count = 0;
}
