/* Timing epochs, and keeping them as records. */
#include <hotbin.h>
#include <liblsb.h>
#include <math.h>

#include "common/clock.h"
#include "lsb/parameters.h"
#include "lsb/session.h"
#include "lsb/stacks.h"
#include "lsb/words.h"

enum { RESTARTS = 1, MOVES_MARK = 2 };

static void add_region(unsigned id, uint64_t time_ns)
{
    char name[MAX_NAME_BYTES + NUMBER_BYTES];

    if (!hotbin_find_hooks())
        return;
    struct text text = text_over(name, sizeof name);
    TEXT_ADD(&text, session.options.name, ":");
    text_add_number(&text, id);
    hotbin_region_add(name, (double)time_ns / NS_PER_S);
}

struct record *record_add(struct record record, const char *stack, bool moves_mark)
{
    bool is_full = session.records.count == MAX_RECORDS;

    /* After one loss nothing more is kept, so that the file has no gaps. */
    if (session.lost_records || is_full || !RESERVE(session.records, 1) ||
        !parameters_for_record(moves_mark, &record.setting)) {
        if (!session.lost_records++)
            warn_user("%s after %zu records, so later ones are only counted. LSB_Finalize and LSB_Init start "
                      "a new file.",
                      is_full ? "the limit is reached" : "memory has run out", session.records.count);
        return NULL;
    }
    record.stack = stack ? pool_add_string(&session.stacks, stack) : NO_ENTRY;
    session.records.items[session.records.count] = record;
    __atomic_signal_fence(__ATOMIC_SEQ_CST); /* A handler that calls exit finds whole records. */
    return &session.records.items[session.records.count++];
}

void record_finish(struct record *record, uint64_t end_ns)
{
    uint64_t overhead_ns = now_ns(CLOCK_MONOTONIC) - end_ns;

    session.overhead_ns += overhead_ns;
    if (record)
        record->overhead_ns = (float)overhead_ns;
}

/* The clock is read first and last, so that next to none of our work is in an epoch. */
static double end_epoch(unsigned id, unsigned flags, void *caller)
{
    uint64_t end_ns = now_ns(CLOCK_MONOTONIC);
    struct session_thread *thread = &this_thread;
    struct record *record = NULL;
    char *stack = NULL;

    if (!session_enter())
        return 0;
    uint64_t start_ns = max_u64(thread->start_ns, session.is_forked ? 0 : session.start_ns);
    uint64_t time_ns = excess_u64(end_ns, start_ns ?: session.start_ns ?: end_ns);
    struct counts counts = counts_between(thread->start_counts, counters_read(thread->id));
    if (session.options.wants_stacks && session_is_recording()) {
        session_leave();
        stack = stack_of_caller(caller);
        session_enter();
    }
    if (session_is_recording()) {
        add_region(id, time_ns);
        record =
            record_add((struct record){id, .time_ns = time_ns, .counts = counts}, stack, flags & MOVES_MARK);
    } else if (!session.is_running) {
        WARN_ONCE("an epoch is not recorded, since it ended before LSB_Init or after LSB_Finalize.");
    }
    free(stack);
    if (flags & MOVES_MARK)
        parameters_move_mark();
    if (flags & RESTARTS)
        thread->start_counts = counters_read(thread->id);
    record_finish(record, end_ns);
    session_leave();
    if (flags & RESTARTS)
        thread->start_ns = now_ns(CLOCK_MONOTONIC);
    return (double)time_ns / NS_PER_US;
}

double LSB_Rec(unsigned id)
{
    return end_epoch(id, RESTARTS | MOVES_MARK, __builtin_return_address(0));
}

double LSB_Check(unsigned id)
{
    return end_epoch(id, MOVES_MARK, __builtin_return_address(0));
}

double LSB_Stop(unsigned id, unsigned reset)
{
    return end_epoch(id, reset ? RESTARTS : 0, __builtin_return_address(0));
}

void LSB_Res(void)
{
    if (!session_enter())
        return;
    this_thread.start_counts = counters_read(this_thread.id);
    session_leave();
    this_thread.start_ns = now_ns(CLOCK_MONOTONIC);
}

static void set_disabled(bool is_disabled)
{
    if (!session_enter())
        return;
    session.is_disabled = is_disabled;
    session_leave();
}

void LSB_Rec_enable(void)
{
    set_disabled(false);
}

void LSB_Rec_disable(void)
{
    set_disabled(true);
}

double LSB_Wait(double microseconds)
{
    uint64_t start_ns = now_ns(CLOCK_MONOTONIC);
    double waited_us = 0;

    while (waited_us < microseconds)
        waited_us = (double)(now_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_US;
    return waited_us;
}

/* The time with that many before it in order. Found a byte at a time, so that it needs no memory. */
static uint64_t nth_time_ns(unsigned id, uint64_t position, uint64_t max_ns)
{
    uint64_t found = 0;

    for (int shift = (63 - __builtin_clzll(max_ns | 1)) / 8 * 8; shift >= 0; shift -= 8) {
        uint32_t counts[256] = {0}, byte = 0;
        for (size_t i = 0; i < session.records.count; i++) {
            uint64_t leading = session.records.items[i].time_ns >> shift;
            if (session.records.items[i].id == id && leading >> 8 == found)
                counts[leading & 0xff]++;
        }
        while (position >= counts[byte])
            position -= counts[byte++];
        found = found << 8 | byte;
    }
    return found;
}

static double fold(unsigned id, lsb_op_t op)
{
    uint64_t count = 0, sum_ns = 0, min_ns = UINT64_MAX, max_ns = 0;

    for (size_t i = 0; i < session.records.count; i++) {
        const struct record *record = &session.records.items[i];
        if (record->id != id)
            continue;
        count++;
        sum_ns += record->time_ns;
        min_ns = min_u64(min_ns, record->time_ns);
        max_ns = max_u64(max_ns, record->time_ns);
    }
    switch (op) {
    case LSB_SUM:
        return (double)sum_ns / NS_PER_US;
    case LSB_COUNT:
        return (double)count;
    case LSB_MEDIAN:
        if (!count)
            return NAN;
        return (double)(nth_time_ns(id, (count - 1) / 2, max_ns) + nth_time_ns(id, count / 2, max_ns)) /
               (2 * NS_PER_US);
    case LSB_MAX:
        return count ? (double)max_ns / NS_PER_US : NAN;
    case LSB_MIN:
        return count ? (double)min_ns / NS_PER_US : NAN;
    }
    WARN_ONCE("LSB_Fold gives NaN for operation %d, which is none of LSB_SUM to LSB_MIN.", (int)op);
    return NAN;
}

void LSB_Fold(unsigned id, lsb_op_t op, double *result)
{
    if (!result)
        return;
    *result = NAN;
    if (!session_enter())
        return;
    *result = fold(id, op);
    session_leave();
}
