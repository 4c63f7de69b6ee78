/* Finds the call site that an MPI call counts at. Not for signal handlers. */
#pragma once

#include "preload/subjects/mpi/counts.h"

struct site {
    struct mpi_site_record *record; /* NULL for a call that MPI makes itself. */
    uint32_t number;
};

struct site site_find_slowly(struct sampled_thread *thread, struct call *call, const void *frame);

static inline struct site site_find(struct sampled_thread *thread, struct call *call, const void *frame)
{
    const struct index_entry *known =
        index_find(&tables_of(thread)->caller_index, cursor_from_frame(frame).pc, (uintptr_t)call);

    return LIKELY(known && known->number && tables_of(thread)->code_generation == code_generation)
               ? (struct site){known->record, known->number}
               : site_find_slowly(thread, call, frame);
}
