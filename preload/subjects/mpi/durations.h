/* The beginning, the end and the time of a call. Calls that took long enough to have waited are also counted
 * by what they moved and how fast, from which the command tells waiting from transfer. Not for signal
 * handlers. */
#pragma once

#include "preload/subjects/mpi/sites.h"

/* What a call saw through to its end. */
struct transfer {
    uint64_t bytes;
    unsigned kinds; /* Of enum mpi_transfer_kind. */
};

#define NO_TRANSFER ((struct transfer){0, 0})

void duration_count(struct mpi_thread *thread, uint32_t site_number, struct transfer transfer,
                    uint64_t time_ns);

static ALWAYS_INLINE void site_add_time(struct mpi_site_record *site, uint64_t time_ns)
{
    site->time_ns += time_ns;
    site->min_ns = min_u64(site->min_ns, time_ns);
    site->max_ns = max_u64(site->max_ns, time_ns);
}

static ALWAYS_INLINE void enter_call(struct mpi_thread *thread, struct site site, uint64_t now_ns)
{
    thread->record->entered_at_ns = now_ns;
    thread->record->open_site = site.number;
}

static ALWAYS_INLINE void leave_call(struct mpi_thread *thread, struct site site)
{
    thread->record->open_site = 0;
    site.record->count++;
}

static ALWAYS_INLINE void open_call_begin(struct sampled_thread *thread, uint32_t label, const void *frame,
                                          bool is_poll)
{
    struct open_call *open = &states_of(thread)->mpi.call;

    open->label = label;
    open->is_poll = is_poll;
    open->return_address = cursor_from_frame(frame).pc;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    open->frame = frame;
}

static ALWAYS_INLINE void open_call_end(struct sampled_thread *thread)
{
    states_of(thread)->mpi.call.frame = NULL;
}
