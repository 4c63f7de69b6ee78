#include "preload/subjects/mpi/polls.h"

#include "preload/core/fast_clock.h"

enum {
    /* A gap below these is the loop itself, with perhaps a look at the time. */
    IDLE_GAP_NS = 400,
    IDLE_SCRIPT_GAP_NS = 1000,
    /* The same once the samples have found the loop in code of its own, or backing off. */
    IDLE_WORKING_GAP_NS = 40,
    IDLE_SPINNING_GAP_NS = 100000,
    /* The poll that delivers a small message takes no longer. */
    MAX_DELIVERY_NS = 20000,
    /* Code runs slowly after a sleep, until the caches are warm. */
    MAX_WAKING_NS = 20000,
    /* An interruption passes for idle if the thread was idle for this many times as long. */
    CREDIT_PER_INTERRUPTION = 10,
    MAX_CREDIT_NS = 20000000,
    MAX_DEBT_NS = CREDIT_PER_INTERRUPTION * INTERRUPTION_NS,
    DOUBTED_TURNS = 64,
    /* A shorter wait is not worth the two system calls of a reading. */
    READ_CPU_AFTER_NS = 50000,
};

static uint64_t idle_gap_ns(const struct polling *polling)
{
    if (polling->site->module == MODULE_LABEL)
        return IDLE_SCRIPT_GAP_NS;
    if (polling->voted_site != polling->site)
        return IDLE_GAP_NS;
    return polling->work_votes >= DECIDING_VOTES   ? IDLE_WORKING_GAP_NS
           : polling->spin_votes >= DECIDING_VOTES ? IDLE_SPINNING_GAP_NS
                                                   : IDLE_GAP_NS;
}

static void add_credit(struct polling *polling, int64_t amount_ns)
{
    int64_t credit_ns = (polling->credit_ns < MAX_CREDIT_NS ? polling->credit_ns : MAX_CREDIT_NS) + amount_ns;

    polling->credit_ns = credit_ns > -MAX_DEBT_NS ? credit_ns : -MAX_DEBT_NS;
}

static void debit_gap(struct polling *polling, uint64_t gap_ns)
{
    add_credit(polling, -CREDIT_PER_INTERRUPTION * (int64_t)min_u64(gap_ns, INTERRUPTION_NS));
}

static struct cpu_reading read_cpu(uint64_t now_ns)
{
    struct thread_usage usage = own_usage();

    return (struct cpu_reading){now_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.voluntary_switches,
                                usage.involuntary_switches};
}

static void forget_reading(struct polling *polling, uint64_t now_ns)
{
    polling->reading.cpu_ns = 0;
    polling->look_at_ns = now_ns + READ_CPU_AFTER_NS;
}

/* Whether the thread spent the gap in line for a CPU, as it might have inside a blocking call. */
static bool was_preempted(struct polling *polling, uint64_t now_ns)
{
    struct cpu_reading before = polling->reading;

    if (!before.cpu_ns)
        return false;
    struct cpu_reading now = polling->reading = read_cpu(now_ns);
    uint64_t running_ns = excess_u64(now.cpu_ns - before.cpu_ns, excess_u64(polling->stamp_ns, before.at_ns));
    /* A gap in which it chose to block, as for a file, is the program's. But polls block too, on MPI's locks.
     */
    return (now.voluntary_switches == before.voluntary_switches ||
            now.involuntary_switches > before.involuntary_switches) &&
           running_ns < max_u64((now_ns - polling->stamp_ns) / CREDIT_PER_INTERRUPTION, INTERRUPTION_NS);
}

/* For a gap that is too long to be the loop itself. */
static bool was_interrupted(struct polling *polling, uint64_t gap_ns, uint64_t now_ns)
{
    if (polling->was_sampled && polling->credit_ns > 0 && gap_ns < INTERRUPTION_NS)
        return true;
    if (gap_ns >= INTERRUPTION_NS && was_preempted(polling, now_ns))
        return true;
    debit_gap(polling, gap_ns);
    return gap_ns < INTERRUPTION_NS && polling->credit_ns > 0;
}

/* A trace has one span for all the polls of a wait. */
static void end_span(struct sampled_thread *thread, uint64_t end_at_ns)
{
    struct polling *polling = polling_of(thread);

    if (UNLIKELY(sampler.traces_calls) && polling->site_number)
        span_add(thread, (struct span_record){end_at_ns, excess_u64(end_at_ns, polling->span_began_at_ns),
                                              TRACE_MPI_CALL, polling->label});
}

/* The last poll was followed by work. If its end was not timed, it took what the quickest there did. */
static void count_busy_turn(struct sampled_thread *thread, uint64_t gap_ns)
{
    struct polling *polling = polling_of(thread);
    uint64_t untimed_ns = polling->poll_ns || polling->site->min_ns > gap_ns ? 0 : polling->site->min_ns;

    polling->site->time_ns += untimed_ns;
    end_span(thread, polling->stamp_ns + untimed_ns);
}

uint64_t poll_judge_turn(struct sampled_thread *thread, uint64_t now_ns)
{
    struct polling *polling = polling_of(thread);
    struct mpi_thread_record *record = tables_of(thread)->record;
    uint64_t gap_ns = excess_u64(now_ns, polling->stamp_ns), limit_ns = idle_gap_ns(polling);
    uint64_t nap_ns = min_u64(thread->naps.total_ns, gap_ns), awake_ns = gap_ns - nap_ns;
    bool is_plainly_idle = awake_ns < limit_ns + min_u64(nap_ns / 8, MAX_WAKING_NS);

    if (nap_ns || polling->poll_ns >= INTERRUPTION_NS)
        forget_reading(polling, now_ns);
    if (is_plainly_idle)
        add_credit(polling, (int64_t)(polling->poll_ns + gap_ns));
    if (is_plainly_idle || was_interrupted(polling, awake_ns, now_ns)) {
        count_idle_turn(polling, gap_ns, polling->poll_ns + gap_ns);
        record->polling_site = polling->site_number;
        if (is_plainly_idle && polling->poll_ns + gap_ns >= limit_ns)
            polling->doubted_turns = DOUBTED_TURNS;
        else if (polling->doubted_turns)
            polling->doubted_turns--;
    } else {
        count_busy_turn(thread, awake_ns);
        polling->site->time_ns += nap_ns;
        polling->site->polling_ns += nap_ns;
        polling->span_began_at_ns = now_ns;
        polling->short_turns = 0;
        polling->doubted_turns = DOUBTED_TURNS;
        forget_reading(polling, now_ns);
        if (awake_ns > (now_ns - record->polling_since_at_ns) / CREDIT_PER_INTERRUPTION) {
            record->polling_since_at_ns = now_ns;
            record->polling_site = 0;
        }
    }
    polling->short_turn_ns = polling->doubted_turns ? 0 : limit_ns;
    polling->most_unwatched_turns = 0;
    polling->has_napped |= nap_ns > 0;
    polling->poll_ns = thread->naps.total_ns = 0;
    polling->was_sampled = thread->naps.is_in_one = false;
    if (LIKELY(now_ns < polling->look_at_ns))
        return now_ns;
    polling->reading = read_cpu(now_ns);
    polling->look_at_ns = UINT64_MAX;
    uint64_t reading_ns = excess_u64(fast_age_ns(), now_ns);
    polling->site->time_ns += reading_ns;
    polling->site->polling_ns += reading_ns;
    return now_ns + reading_ns;
}

uint64_t poll_begin_in_hindsight(struct sampled_thread *thread)
{
    struct polling *polling = polling_of(thread);
    uint64_t now_ns = fast_age_ns();

    settle_unwatched_turns(polling, now_ns);
    bool is_all_delivery = excess_u64(now_ns, polling->stamp_ns) < MAX_DELIVERY_NS;
    return poll_begin(thread, is_all_delivery ? polling->stamp_ns : now_ns);
}

/* Returns how long the poll took. */
static ALWAYS_INLINE uint64_t time_poll(struct sampled_thread *thread, const struct poll *poll)
{
    struct polling *polling = polling_of(thread);
    uint64_t time_ns = max_u64(excess_u64(fast_age_ns(), poll->began_at_ns) + mpi_process.clock_read_ns, 1);

    site_add_time(poll->site.record, time_ns);
    if (!polling->site) {
        polling->span_began_at_ns = poll->began_at_ns;
        polling->last_stack = &tables_of(thread)->poll_stack;
    }
    polling->poll_ns = time_ns;
    polling->short_turn_ns = thread->naps.total_ns = polling->most_unwatched_turns = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    note_last_poll(polling, poll, poll->began_at_ns + time_ns);
    return time_ns;
}

void poll_time_failure(struct sampled_thread *thread, struct poll poll)
{
    struct polling *polling = polling_of(thread);

    if (!polling->site) {
        tables_of(thread)->record->polling_since_at_ns = poll.began_at_ns;
        polling->wait_number++;
        polling->has_napped = polling->was_sampled = false;
        thread->naps.are_timed = true;
        forget_reading(polling, poll.began_at_ns);
    }
    time_poll(thread, &poll);
}

static void end_polling(struct sampled_thread *thread)
{
    polling_of(thread)->site = NULL;
    polling_of(thread)->short_turn_ns = 0;
    polling_of(thread)->short_turns = polling_of(thread)->most_unwatched_turns = 0;
    thread->naps.are_timed = false;
    tables_of(thread)->record->polling_site = 0;
}

void poll_succeed(struct sampled_thread *thread, struct poll poll, struct transfer transfer)
{
    struct polling *polling = polling_of(thread);
    struct mpi_site_record *site = poll.site.record;
    /* A loop over several requests also polls those that have long been complete. */
    bool ends_wait = !polling->site || polling->question == poll.question;
    uint64_t time_ns = time_poll(thread, &poll);

    if (ends_wait || transfer.kinds) {
        uint64_t wait_ns = site->polling_ns + time_ns;
        site->polling_ns = polling->poll_ns = 0;
        site->max_ns = max_u64(site->max_ns, wait_ns);
        if (wait_ns >= MPI_QUICK_NS)
            duration_count(tables_of(thread), poll.site.number, transfer, wait_ns);
    }
    if (ends_wait) {
        end_span(thread, polling->stamp_ns);
        end_polling(thread);
    }
}

void polling_give_up(struct sampled_thread *thread, uint64_t now_ns)
{
    struct polling *polling = polling_of(thread);

    settle_unwatched_turns(polling, now_ns);
    uint64_t gap_ns = excess_u64(now_ns, polling->stamp_ns);
    if (gap_ns >= idle_gap_ns(polling))
        debit_gap(polling, gap_ns);
    count_busy_turn(thread, gap_ns);
    end_polling(thread);
}
