#include <string.h>

#include "common/text.h"
#include "preload/sample/cycle_clock.h"
#include "preload/subjects/subjects.h"

/* Any loop may look at the time or take a lock between its polls, and that code is the system's or MPI's. */
static bool is_programs_code(uintptr_t pc)
{
    static const char prefixes[][12] = {"libc.so",   "libc-2",     "libpthread",
                                        "libstdc++", "linux-vdso", "libopen-pal"};
    struct object object;

    if (!object_find(pc, &object))
        return false;
    const char *name = base_name(object.link_map->l_name);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return false;
    return !starts_with(name, "libhotbin") && subjects_find_role(name) == ROLE_HOST;
}

/* They rise if over a third of the samples are in favour. */
static void vote(int32_t *votes, bool is_in_favour)
{
    int32_t sum = *votes + (is_in_favour ? 2 : -1);

    *votes = sum < 0 ? 0 : sum > 3 * DECIDING_VOTES ? 3 * DECIDING_VOTES : sum;
}

void polling_take_vote(struct polling *polling, uintptr_t pc)
{
    if (polling->voted_site != polling->site)
        polling->work_votes = polling->spin_votes = 0;
    polling->voted_site = polling->site;
    bool is_programs = pc && is_programs_code(pc), spins = is_programs && follows_spin_hint(pc);
    vote(&polling->work_votes, is_programs && !spins);
    vote(&polling->spin_votes, spins);
    /* The next poll takes a closer look. */
    if (pc)
        polling->short_turn_ns = polling->most_unwatched_turns = 0;
}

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
