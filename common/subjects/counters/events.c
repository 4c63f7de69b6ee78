#include "common/subjects/counters/events.h"

#include <string.h>

/* All groups together are within MAX_COUNTED_EVENTS. */
const struct event_group event_groups[] = {
    {"ipc", "PAPI_TOT_INS,PAPI_TOT_CYC", {{"ipc", "PAPI_TOT_INS", "PAPI_TOT_CYC", 1}}},
    {"cache",
     "PAPI_L1_DCM,PAPI_L3_TCM,PAPI_TOT_INS",
     {{"l1_mpki", "PAPI_L1_DCM", "PAPI_TOT_INS", 1000}, {"l3_mpki", "PAPI_L3_TCM", "PAPI_TOT_INS", 1000}}},
    {"branch", "PAPI_BR_MSP,PAPI_BR_INS", {{"branch_miss_pct", "PAPI_BR_MSP", "PAPI_BR_INS", 100}}},
    {"flops",
     "PAPI_FP_OPS,PAPI_TOT_CYC",
     {{"flops_per_cycle", "PAPI_FP_OPS", "PAPI_TOT_CYC", 1}, {"gflops", "PAPI_FP_OPS", PER_SECOND, 1e-9}}},
    {"faults", "perf::PAGE-FAULTS", {{"faults_per_s", "perf::PAGE-FAULTS", PER_SECOND, 1, true}}},
};
const size_t event_group_count = COUNT_OF(event_groups);

const struct event_group *find_event_group(const char *name)
{
    for (size_t i = 0; i < event_group_count; i++)
        if (strcasecmp(name, event_groups[i].name) == 0)
            return &event_groups[i];
    return NULL;
}

size_t expand_event_list(const char *list, struct text *events)
{
    size_t count = 0;

    for (struct text item = TEXT(256); take_list_item(&list, &item);) {
        const struct event_group *group = find_event_group(item.chars);
        if (group) {
            count += expand_event_list(group->events, events);
        } else if (item.length && !list_holds(events->chars, item.chars)) {
            TEXT_ADD(events, events->length ? "," : "", item.chars);
            count++;
        }
    }
    return count;
}
