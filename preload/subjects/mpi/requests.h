/* The requests that must be known again later: receives, which count what arrives; persistent requests,
 * which count at each start; and large transfers, whose time is in the call that completes them. One table
 * for the process, since any thread may complete a request. */
#pragma once

#include "preload/subjects/mpi/collectives.h"
#include "preload/subjects/mpi/durations.h"

struct request {
    handle id;
    uint64_t serial; /* MPI may reuse the handle before the completing thread has removed it. */
    /* Where it was started; NULL while a persistent one is inactive, or need not be followed. */
    struct mpi_site_record *site;
    struct traffic traffic;
    int world_rank; /* Of a persistent send's destination; else negative. */
    uint8_t kinds;  /* Of enum mpi_transfer_kind. */
    bool is_persistent;
    bool counts_arrival;        /* Its status gives its bytes. Otherwise `traffic` does. */
    bool is_large;              /* For a receive this is a guess. */
    struct mpi_thread *claimer; /* The last thread that may have completed it, where threads call at once. */
};

/* `site` is NULL for a persistent one. */
void request_add_receive(handle id, struct mpi_site_record *site, unsigned kinds, int64_t elements);
void request_add_known(handle id, struct mpi_site_record *site, unsigned kinds, struct traffic traffic,
                       int world_rank);

static inline uint64_t larger_side(struct traffic traffic)
{
    return max_u64(traffic.sent_bytes, traffic.received_bytes);
}

/* For MPI_Start and MPI_Startall, once they have succeeded. */
void requests_start(struct mpi_thread *thread, const struct invocation *invocation,
                    struct mpi_site_record *site);

/* Before MPI_Request_free. */
void request_forget(const struct invocation *invocation);

static ALWAYS_INLINE int count_requests(const struct positions *at, const long *arguments)
{
    return !arguments[at->request] ? 0 : at->length ? (int)arguments[at->length] : 1;
}

/* A call that may complete requests. MPI overwrites their handles, so they are copied before. */
struct completion {
    handle *handles; /* NULL if none of them can be in the table. */
    int count;
};

/* Where threads call MPI at once, the requests are also looked up before. */
void completion_claim(struct mpi_thread *thread, long array, int count);
void completion_release(struct mpi_thread *thread);

static ALWAYS_INLINE bool has_claimed(const struct mpi_thread *thread, long array, int count)
{
    const handle *handles = thread->scratch;

    if (thread->claims.count != count ||
        thread->claims.table_version != __atomic_load_n(&mpi_process.requests_version, __ATOMIC_RELAXED))
        return false;
    for (int i = 0; i < count; i++)
        if (handles[i] != handle_in_array(array, i))
            return false;
    return true;
}

/* Gives the call statuses if the program ignores them. */
static ALWAYS_INLINE struct completion completion_begin(struct mpi_thread *thread, const struct positions *at,
                                                        long *arguments)
{
    const size_t bytes_each = sizeof(handle) + sizeof(struct request) + sizeof(union mpi_status);
    long array = arguments[at->request];
    int count = mpi_process.requests ? count_requests(at, arguments) : 0;
    handle *handles = count > 0 ? mpi_scratch(thread, count * bytes_each) : NULL;

    if (!handles)
        return (struct completion){NULL, 0};
    if (LIKELY(!mpi_process.is_concurrent)) {
        for (int i = 0; i < count; i++)
            handles[i] = handle_in_array(array, i);
    } else {
        if (!has_claimed(thread, array, count))
            completion_claim(thread, array, count);
        if (!thread->claims.knows_any)
            return (struct completion){NULL, 0};
        __atomic_store_n(&thread->claims.is_in_force, true, __ATOMIC_RELAXED);
    }
    if (arguments[at->status] == mpi.ignored_status)
        arguments[at->status] = (long)((struct request *)(handles + count) + count);
    return (struct completion){handles, count};
}

struct transfer completion_end(struct mpi_thread *thread, struct completion completion,
                               const struct invocation *invocation, int result);

/* Instead of that, after a poll that completed nothing. The claims are kept for the next one. */
static ALWAYS_INLINE void completion_fail(struct mpi_thread *thread)
{
    __atomic_store_n(&thread->claims.is_in_force, false, __ATOMIC_RELAXED);
}
