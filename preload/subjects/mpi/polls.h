/* Polls: MPI_Test, MPI_Iprobe and their like. The time between a failed poll and the next poll is waiting,
 * and so the poll's, unless the program worked in it. Not for signal handlers.
 *
 * A loop that only polls reads the clock once a turn: if the whole turn was too short for work, it does not
 * matter where the poll ended. After many such turns it leaves most of them unwatched. They are taken to last
 * as long as those before, and whatever time is left over is judged as one turn. */
#pragma once

#include "preload/subjects/mpi/durations.h"

static inline struct polling *polling_of(const struct sampled_thread *thread)
{
    return &states_of(thread)->mpi.polling;
}

static ALWAYS_INLINE void count_idle_turn(struct polling *polling, uint64_t untimed_ns, uint64_t turn_ns)
{
    polling->site->time_ns += untimed_ns;
    polling->site->polling_ns += turn_ns;
    polling->site->idle_polls++;
}

/* Settles the last turn, and returns when the new poll begins. */
uint64_t poll_judge_turn(struct sampled_thread *thread, uint64_t now_ns);

enum { SHORT_TURNS_UNTIL_UNWATCHED = 64, MOST_UNWATCHED_TURNS = 15, MAX_UNWATCHED_TURN_NS = 300 };

static ALWAYS_INLINE void settle_unwatched_turns(struct polling *polling, uint64_t now_ns)
{
    uint64_t time_ns =
        min_u64(polling->unwatched_turns * polling->usual_turn_ns, excess_u64(now_ns, polling->stamp_ns));

    polling->site->time_ns += time_ns;
    polling->site->polling_ns += time_ns;
    polling->site->idle_polls += polling->unwatched_turns;
    polling->credit_ns += (int64_t)time_ns;
    polling->stamp_ns += time_ns;
    polling->unwatched_turns = 0;
}

static ALWAYS_INLINE uint64_t poll_begin(struct sampled_thread *thread, uint64_t now_ns)
{
    struct polling *polling = polling_of(thread);
    uint64_t turn_ns = now_ns - polling->stamp_ns, usual_ns = turn_ns;

    if (polling->unwatched_turns) {
        usual_ns = (uint32_t)turn_ns / (polling->unwatched_turns + 1);
        settle_unwatched_turns(polling, now_ns);
        turn_ns = now_ns - polling->stamp_ns;
    }
    if (UNLIKELY(turn_ns >= polling->short_turn_ns || now_ns >= polling->look_at_ns))
        return polling->site ? poll_judge_turn(thread, now_ns) : now_ns;
    count_idle_turn(polling, turn_ns, turn_ns);
    polling->credit_ns += (int64_t)turn_ns;
    polling->usual_turn_ns = usual_ns;
    if (polling->short_turns < SHORT_TURNS_UNTIL_UNWATCHED)
        polling->short_turns++;
    else
        polling->most_unwatched_turns = usual_ns < MAX_UNWATCHED_TURN_NS ? MOST_UNWATCHED_TURNS : 0;
    return now_ns;
}

static ALWAYS_INLINE bool may_go_unwatched(const struct sampled_thread *thread, struct site site)
{
    const struct polling *polling = polling_of(thread);

    return polling->unwatched_turns < polling->most_unwatched_turns && polling->site == site.record &&
           !thread->naps.total_ns;
}

/* For an unwatched poll that has just succeeded. Returns when it is taken to have begun. */
uint64_t poll_begin_in_hindsight(struct sampled_thread *thread);

struct poll {
    struct site site;
    uint32_t label, question;
    uint64_t began_at_ns;
};

static ALWAYS_INLINE void note_last_poll(struct polling *polling, const struct poll *poll, uint64_t stamp_ns)
{
    polling->site = poll->site.record;
    polling->site_number = poll->site.number;
    polling->label = poll->label;
    polling->stamp_ns = stamp_ns;
}

void poll_time_failure(struct sampled_thread *thread, struct poll poll);

/* One that copies a large transfer, or sleeps on a lock that another thread holds, would pass for work if its
 * end were not timed. */
static ALWAYS_INLINE bool any_poll_may_be_long(void)
{
    return __atomic_load_n(&mpi_process.large_requests, __ATOMIC_RELAXED) ||
           (__atomic_load_n(&mpi_process.calling_threads, __ATOMIC_RELAXED) > 1 && mpi_process.is_concurrent);
}

static ALWAYS_INLINE void poll_fail(struct sampled_thread *thread, struct poll poll)
{
    struct polling *polling = polling_of(thread);

    if (UNLIKELY(!polling->short_turn_ns || any_poll_may_be_long()))
        poll_time_failure(thread, poll);
    else
        note_last_poll(polling, &poll, poll.began_at_ns);
}

void poll_succeed(struct sampled_thread *thread, struct poll poll, struct transfer transfer);

/* The thread has stopped polling without an answer. */
void polling_give_up(struct sampled_thread *thread, uint64_t now_ns);
