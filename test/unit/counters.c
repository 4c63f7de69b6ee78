/* What no machine without hardware counters can show: groups that take turns. */
#include <criterion/criterion.h>

#include "common/subjects/counters/events.h"
#include "preload/sample/thread.h"
#include "preload/subjects/counters/sample/counters.h"

Test(counters, a_group_that_ran_a_quarter_of_the_time_is_scaled_and_marked)
{
    struct process_record record = {0};
    int64_t values[MAX_COUNTED_EVENTS] = {0};

    sampler.record = &record;
    counter_plan = (struct counter_plan){2, 3, .weights = {{1, 0, 0}, {0, 1, 2}}};
    counters_add_group(&(struct group_reading){2, 800, 800, {10, 20}}, 0, values);
    cr_assert_not(record.counts_are_scaled);
    counters_add_group(&(struct group_reading){1, 800, 200, {30}}, 2, values);
    sampler.record = NULL;
    cr_assert(record.counts_are_scaled && values[0] == 10 && values[1] == 20 + 2 * 4 * 30);
}

Test(groups, all_of_them_fit_together_and_have_the_events_of_their_metrics)
{
    struct text all = TEXT(EVENT_LIST_BYTES);
    size_t count = 0;

    for (const struct event_group *group = event_groups; group < event_groups + event_group_count; group++) {
        count += expand_event_list(group->name, &all);
        for (const struct event_ratio *ratio = group->ratios; ratio->name; ratio++)
            cr_assert(list_holds(group->events, ratio->numerator) &&
                      (ratio->denominator == PER_SECOND || list_holds(group->events, ratio->denominator)));
    }
    cr_assert_leq(count, MAX_COUNTED_EVENTS);
}
