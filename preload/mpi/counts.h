/* A thread's MPI tables: its call sites and its peers. Only that thread adds to them, except that any
 * thread may complete a receive. Not for signal handlers. */
#pragma once

#include "common/mpi_format.h"
#include "preload/mpi/library.h"
#include "preload/sample/thread.h"

extern struct mpi_process {
    struct mpi_record *record; /* NULL until the first call, and in a forked child. */
    bool is_off;               /* Calls are only passed on. */
    bool is_concurrent;        /* MPI_THREAD_MULTIPLE */
    uint32_t communicator_generation;
} mpi_process;

struct mpi_thread {
    struct mpi_thread_record *record;
    uint32_t owner;
    struct record_list sites, peers;
    struct index site_index;  /* By caller and call; the number is the site's. */
    struct index peer_index;  /* By world rank. */
    struct index route_index; /* By communicator and rank, to a peer; the number is a generation. */
    void *scratch;
    size_t scratch_bytes;
};

struct site {
    struct mpi_site_record *record; /* NULL for a call that MPI makes itself. */
    uint32_t number;
};

/* Stands in for a site when the store is full, or the profile is paused. */
extern struct mpi_site_record uncounted_site;

/* Returns NULL for lack of memory. */
struct mpi_thread *mpi_thread_create(struct thread *thread);

struct site site_find_slowly(struct thread *thread, struct call *call, const void *frame);

static inline struct site site_find(struct thread *thread, struct call *call, const void *frame)
{
    const struct index_entry *known =
        index_find(&thread->mpi->site_index, cursor_from_frame(frame).pc, (uintptr_t)call);

    return LIKELY(known && known->number) ? (struct site){known->record, known->number}
                                          : site_find_slowly(thread, call, frame);
}

static inline void add_count(uint64_t *count, uint64_t amount)
{
    if (UNLIKELY(mpi_process.is_concurrent))
        __atomic_add_fetch(count, amount, __ATOMIC_RELAXED);
    else
        *count += amount;
}

static inline void count_message(struct mpi_site_record *site, enum side side, uint64_t bytes)
{
    add_count(side == SENDING ? &site->sent_bytes : &site->received_bytes, bytes);
    add_count(&site->sizes[mpi_size_class(bytes)], 1);
}

/* NULL for a process outside MPI_COMM_WORLD. */
struct mpi_peer_record *peer_of_world_rank(struct mpi_thread *thread, int rank);
struct mpi_peer_record *peer_find_slowly(struct mpi_thread *thread, handle communicator, int rank);

static inline struct mpi_peer_record *peer_find(struct mpi_thread *thread, handle communicator, int rank)
{
    const struct index_entry *route = index_find(&thread->route_index, communicator, rank);

    return LIKELY(route && route->number == mpi_process.communicator_generation)
               ? route->record
               : peer_find_slowly(thread, communicator, rank);
}

/* Room that lasts until the thread's next call, or NULL. */
void *mpi_scratch(struct mpi_thread *thread, size_t bytes);
