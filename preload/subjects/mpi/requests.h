/* The requests whose bytes are not known when they are made: receives, which count what arrives, and
 * persistent requests, which count at each start. One table for the process, since any thread may
 * complete a request. */
#pragma once

#include "preload/subjects/mpi/collectives.h"
#include "preload/subjects/mpi/counts.h"

enum request_kind { REQUEST_RECEIVE = 1, REQUEST_READ, REQUEST_PERSISTENT_RECEIVE, REQUEST_KNOWN_TRAFFIC };

struct request {
    handle id;
    uint64_t serial;              /* MPI may reuse the handle before the completing thread has removed it. */
    struct mpi_site_record *site; /* Where its bytes count; NULL while a persistent one is inactive. */
    struct traffic traffic;
    int world_rank; /* Of a send's destination; else negative. */
    uint8_t kind;
    /* A thread is in a call that may complete it. Whoever else has this handle got it anew from MPI. */
    bool is_claimed;
};

/* The last two are for a persistent request whose traffic is known, and the same at each start. */
void request_add(handle id, enum request_kind kind, struct mpi_site_record *site, struct traffic traffic,
                 int world_rank);

/* For MPI_Start and MPI_Startall, once they have succeeded. */
void requests_start(struct mpi_thread *thread, const struct invocation *invocation,
                    struct mpi_site_record *site);

/* Before MPI_Request_free. */
void request_forget(const struct invocation *invocation);

/* A call that may complete requests. MPI overwrites their handles, so they are looked up before. */
struct completion {
    struct request *requests; /* NULL if none of them is in the table. */
    int count;
};

/* Gives the call statuses if the program ignores them. */
struct completion completion_begin(struct mpi_thread *thread, const struct invocation *invocation);
void completion_end(struct completion completion, const struct invocation *invocation, int result);
