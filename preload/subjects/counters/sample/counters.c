#include "preload/subjects/counters/sample/counters.h"

#include "preload/sample/thread.h"

struct counter_plan counter_plan;

void counters_add_group(const struct group_reading *group, uint32_t leader, int64_t *values)
{
    bool is_scaled = group->running_ns < group->enabled_ns;
    double scale = (double)group->enabled_ns / (double)max_u64(group->running_ns, 1);

    if (is_scaled)
        sampler.record->counts_are_scaled = true;
    for (uint32_t i = 0; i < group->count; i++) {
        int64_t count = is_scaled ? (int64_t)((double)group->values[i] * scale) : group->values[i];
        for (uint32_t event = 0; event < counter_plan.event_count; event++)
            values[event] += counter_plan.weights[event][leader + i] * count;
    }
}

/* `all_ran` becomes false if a group has not had its turn yet, so that its 0 means nothing. */
static bool read_groups(const struct counters *counters, int64_t *values, bool *all_ran)
{
    struct group_reading group = {0};

    for (uint32_t event = 0; event < MAX_COUNTED_EVENTS; event++)
        values[event] = 0;
    for (uint32_t leader = 0; leader < counters->open_count; leader += group.count) {
        if (!event_is_ours(counters->events[leader]) ||
            SYSTEM(read, counters->events[leader].number, &group, sizeof group) <= 0 || !group.count ||
            group.count > counters->open_count - leader)
            return false;
        *all_ran &= group.running_ns || !group.enabled_ns;
        counters_add_group(&group, leader, values);
    }
    return counters->open_count;
}

bool counters_read(const struct counters *counters, int64_t values[MAX_COUNTED_EVENTS])
{
    return read_groups(counters, values, &(bool){true});
}

void counters_save(struct counters *counters)
{
    int64_t values[MAX_COUNTED_EVENTS];
    bool all_ran = true;

    if (!counters->open_count)
        return;
    bool is_read = read_groups(counters, values, &all_ran);
    counters->record->has_gaps = counters->of_earlier_threads.has_gaps || !is_read || !all_ran;
    for (uint32_t event = 0; is_read && event < counter_plan.event_count; event++)
        counters->record->values[event] = counters->of_earlier_threads.values[event] + values[event];
}

void counters_add_since(const struct counters *counters, const int64_t *before, struct counts_record *sum)
{
    int64_t now[MAX_COUNTED_EVENTS];
    bool is_read = counters_read(counters, now);

    sum->has_gaps |= !is_read;
    for (uint32_t event = 0; is_read && event < counter_plan.event_count; event++)
        sum->values[event] += now[event] - before[event];
}

void counters_close(struct counters *counters)
{
    for (uint32_t i = 0; i < counters->open_count; i++)
        if (event_is_ours(counters->events[i]))
            SYSTEM(close, counters->events[i].number);
    counters->open_count = 0;
}
