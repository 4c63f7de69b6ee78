#include <string.h>

#include "preload/sample/cycle_clock.h"
#include "preload/subjects/subjects.h"

bool polling_is_idle(struct sampled_thread *thread)
{
    const struct polling *polling = &states_of(thread)->mpi.polling;

    if (!polling->site)
        return false;
    if (thread->naps.is_in_one)
        return polling->has_napped;
    return polling->credit_ns > 0 &&
           cycle_age_ns(process_age_ns) < polling->stamp_ns + thread->naps.total_ns + INTERRUPTION_NS;
}

static void copy_stack(struct call_stack *to, const struct call_stack *from)
{
    memcpy(to, from, offsetof(struct call_stack, frames) + from->depth * sizeof *from->frames);
}

void polling_settle_stack(struct sampled_thread *thread, bool is_in_poll)
{
    struct polling *polling = &states_of(thread)->mpi.polling;
    struct poll_stack *last = polling->last_stack;

    polling->was_sampled = true;
    if (is_in_poll) {
        last->site = polling->site;
        last->wait_number = polling->wait_number;
        copy_stack(&last->stack, &thread->call_stack);
    } else if (last->site && (last->site == polling->site || last->wait_number == polling->wait_number)) {
        copy_stack(&thread->call_stack, &last->stack);
    }
}
