/* Every family of MPI calls, with its traps, on three ranks. See ledger.h. */
#include <sys/mman.h>
#include <unistd.h>

#include "ledger.h"

#define WORLD MPI_COMM_WORLD
#define ANY MPI_ANY_SOURCE
#define IGNORE MPI_STATUS_IGNORE
#define UNTIL(condition, call) \
    do \
        call; \
    while (!(condition))

enum { RANKS = 3 };

/* Arguments that the standard says nobody reads. */
#define NONSENSE_COUNT 12345
#define NONSENSE_ARRAY ((void *)8)
#define NO_TYPE MPI_DATATYPE_NULL

static int left, right, flag, which, done;
static MPI_Request request;
static MPI_Status status;

/* Each rank sends a different amount to its right, into a buffer that is larger. */
#define RING(before, send, after) \
    do { \
        MPI_Request receive_; \
        struct site *receiver_ = SIZED(Irecv, in, 1000, MPI_INT, ANY, 1, WORLD, &receive_); \
        before; \
        sent(send, 4 * (5 + 30 * rank), right); \
        after; \
        CALL(Wait, &receive_, IGNORE); \
        received(receiver_, arrived()); \
    } while (0)
#define TO_RIGHT out, 5 + 30 * rank, MPI_INT, right, 1, WORLD
#define BARRIER CALL(Barrier, WORLD)
#define WAIT CALL(Wait, &request, IGNORE)

static void send_modes(void)
{
    static char attached[16 * BUFFER_BYTES];
    count_t bytes;
    void *detached;

    MPI_Buffer_attach(attached, sizeof attached);
    RING(, SIZED(Send, TO_RIGHT), );
    RING(, SIZED(Bsend, TO_RIGHT), );
    RING(, SIZED(Ssend, TO_RIGHT), );
    RING(BARRIER, SIZED(Rsend, TO_RIGHT), );
    RING(, SIZED(Isend, TO_RIGHT, &request), WAIT);
    RING(, SIZED(Ibsend, TO_RIGHT, &request), WAIT);
    RING(, SIZED(Issend, TO_RIGHT, &request), WAIT);
    RING(BARRIER, SIZED(Irsend, TO_RIGHT, &request), WAIT);
#define FINISH (WAIT, CALL(Request_free, &request))
    RING(SIZED(Send_init, TO_RIGHT, &request), CALL(Start, &request), FINISH);
    RING(SIZED(Bsend_init, TO_RIGHT, &request), CALL(Start, &request), FINISH);
    RING(SIZED(Ssend_init, TO_RIGHT, &request), CALL(Start, &request), FINISH);
    RING((SIZED(Rsend_init, TO_RIGHT, &request), BARRIER), CALL(Start, &request), FINISH);
    SIZED(Buffer_detach, &detached, &bytes);
}

#define WHILE_SENDING(...) \
    do { \
        MPI_Request send_; \
        sent(SIZED(Isend, TO_RIGHT, &send_), 4 * (5 + 30 * rank), right); \
        struct site *receiver_ = (__VA_ARGS__); \
        received(receiver_, arrived()); \
        CALL(Wait, &send_, IGNORE); \
    } while (0)

static void receive_modes(void)
{
    MPI_Message message;
    struct site *site;
    int count;

    WHILE_SENDING(SIZED(Recv, in, 1000, MPI_INT, ANY, 1, WORLD, IGNORE));
    WHILE_SENDING(CALL(Probe, ANY, 1, WORLD, IGNORE), SIZED(Recv, in, 999, MPI_INT, left, 1, WORLD, &status));
    MPI_Get_count(&status, MPI_INT, &count);
    REQUIRE(status.MPI_SOURCE == left && status.MPI_TAG == 1 && count == 5 + 30 * left);
    WHILE_SENDING(({ UNTIL(flag, CALL(Iprobe, ANY, 1, WORLD, &flag, IGNORE)); }),
                  CALL(Mprobe, ANY, 1, WORLD, &message, IGNORE),
                  SIZED(Mrecv, in, 999, MPI_INT, &message, IGNORE));
    WHILE_SENDING(({ UNTIL(flag, CALL(Improbe, ANY, 1, WORLD, &flag, &message, IGNORE)); }),
                  site = SIZED(Imrecv, in, 1000, MPI_INT, &message, &request), WAIT, site);

    site = SIZED(Sendrecv, out, 7 + rank, MPI_INT, right, 2, in, 1000, MPI_INT, ANY, 2, WORLD, IGNORE);
    sent(site, 4 * (7 + rank), right);
    received(site, arrived());
    site = SIZED(Sendrecv_replace, out, 9, MPI_DOUBLE, left, 3, ANY, 3, WORLD, IGNORE);
    sent(site, 72, left);
    received(site, 72);
    site = SIZED(Sendrecv, out, 0, MPI_INT, right, 4, in, 1000, MPI_INT, ANY, 4, WORLD, IGNORE);
    sent(site, 0, right);
    received(site, arrived());
}

/* Two receives of different sizes, among a null request and sends. */
#define COMPLETED_BY(...) \
    for (int ignores_ = 0; ignores_ < 2; ignores_++) { \
        MPI_Request all[5] = {MPI_REQUEST_NULL}; \
        MPI_Status room_[5], *statuses = ignores_ ? MPI_STATUSES_IGNORE : room_; \
        int indices[5]; \
        received(SIZED(Irecv, in, 100, MPI_INT, ANY, 5, WORLD, &all[2]), 12); \
        received(SIZED(Irecv, in + 400, 100, MPI_INT, ANY, 6, WORLD, &all[4]), 280); \
        sent(SIZED(Isend, out, 70, MPI_INT, right, 6, WORLD, &all[1]), 280, right); \
        sent(SIZED(Isend, out, 3, MPI_INT, right, 5, WORLD, &all[3]), 12, right); \
        __VA_ARGS__; \
        (void)indices; \
        REQUIRE(arrived() == 292); \
    }

static void completions(void)
{
    COMPLETED_BY(CALL(Waitall, 5, all, statuses));
    COMPLETED_BY(UNTIL(which == MPI_UNDEFINED, CALL(Waitany, 5, all, &which, statuses)));
    COMPLETED_BY(UNTIL(done == MPI_UNDEFINED, CALL(Waitsome, 5, all, &done, indices, statuses)));
    COMPLETED_BY(for (int i = 0; i < 5; i++) UNTIL(flag, CALL(Test, &all[i], &flag, statuses)));
    COMPLETED_BY(UNTIL(flag, CALL(Testall, 5, all, &flag, statuses)));
    COMPLETED_BY(UNTIL(flag && which == MPI_UNDEFINED, CALL(Testany, 5, all, &which, &flag, statuses)));
    COMPLETED_BY(UNTIL(done == MPI_UNDEFINED, CALL(Testsome, 5, all, &done, indices, statuses)));
    COMPLETED_BY(for (int i = 1; i < 5; i++) {
        UNTIL(flag, CALL(Request_get_status, all[i], &flag, statuses));
        CALL(Request_free, &all[i]);
    });
}

static void many_requests(void)
{
    enum { COUNT = 300 };
    MPI_Request requests[COUNT];

    for (int i = 0; i < COUNT; i++)
        received(SIZED(Irecv, in + 8 * i, 8, MPI_BYTE, 0, i, MPI_COMM_SELF, &requests[i]), i % 8);
    for (int i = 0; i < COUNT; i++)
        sent(SIZED(Send, out, i % 8, MPI_BYTE, 0, i, MPI_COMM_SELF), i % 8, rank);
    for (int i = 0; i < COUNT / 2; i++)
        CALL(Wait, &requests[i * 7 % COUNT], IGNORE);
    CALL(Waitall, COUNT, requests, MPI_STATUSES_IGNORE);
    arrived();
}

/* Its datatype is freed before the first start. */
static void persistent_requests(void)
{
    MPI_Request both[2];
    MPI_Datatype strided;

    MPI_Type_vector(4, 3, 10, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    SIZED(Recv_init, in, 10, strided, ANY, 7, WORLD, &both[0]);
    SIZED(Send_init, out, 1 + rank, strided, right, 7, WORLD, &both[1]);
    MPI_Type_free(&strided);
    for (int i = 0; i < 3; i++) {
        struct site *site = CALL(Startall, 2, both);
        CALL(Waitall, 2, both, MPI_STATUSES_IGNORE);
        CALL(Waitall, 2, both, MPI_STATUSES_IGNORE);
        sent(site, 48 * (1 + rank), right);
        received(site, arrived());
    }
    CALL(Request_free, &both[0]);
    CALL(Request_free, &both[1]);
}

/* The handle of a freed datatype comes back for one of another size. */
static void derived_datatypes(void)
{
    for (int blocks = 1; blocks <= 3; blocks++) {
        MPI_Request both[2];
        MPI_Datatype strided;
        MPI_Type_vector(blocks, 2, 5, MPI_DOUBLE, &strided);
        MPI_Type_commit(&strided);
        struct site *site = SIZED(Irecv, in, 9, strided, left, 8, WORLD, &both[0]);
        sent(SIZED(Isend, out, 2, strided, right, 8, WORLD, &both[1]), 32 * blocks, right);
        MPI_Type_free(&strided);
        CALL(Waitall, 2, both, MPI_STATUSES_IGNORE);
        received(site, arrived());
    }
}

static void messages_that_are_none(void)
{
    MPI_Message message;

    SIZED(Send, out, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    SIZED(Recv, in, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE);
    SIZED(Isend, out, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request), WAIT;
    SIZED(Irecv, in, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request), WAIT;
    SIZED(Send_init, out, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request), CALL(Start, &request), FINISH;
    SIZED(Recv_init, in, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request), CALL(Start, &request), FINISH;
    CALL(Mprobe, MPI_PROC_NULL, 0, WORLD, &message, IGNORE);
    SIZED(Mrecv, in, 50, MPI_INT, &message, IGNORE);
    CALL(Mprobe, MPI_PROC_NULL, 0, WORLD, &message, IGNORE);
    SIZED(Imrecv, in, 50, MPI_INT, &message, &request), WAIT;
    SIZED(Irecv, in, 50, MPI_INT, ANY, 99, WORLD, &request), CALL(Cancel, &request), WAIT;

    struct site *site = SIZED(Sendrecv, out, 6, MPI_INT, rank == 2 ? MPI_PROC_NULL : right, 9, in, 50,
                              MPI_INT, rank == 0 ? MPI_PROC_NULL : left, 9, WORLD, IGNORE);
    if (rank != 2)
        sent(site, 24, right);
    if (rank != 0)
        received(site, arrived());
}

static int error_class(int error)
{
    MPI_Error_class(error, &error);
    return error;
}

/* Errors stay fatal on the world, where a query about a bad handle would raise them. */
static void errors(void)
{
    MPI_Request both[2];
    MPI_Comm lenient;
    int error;

    CALL(Comm_dup, WORLD, &lenient);
    MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
    TRY(error, Send, out, 1, MPI_INT, 77, 0, lenient);
    REQUIRE(error_class(error) == MPI_ERR_RANK);
    TRY(error, Send, out, 1, NO_TYPE, 0, 0, lenient);
    REQUIRE(error_class(error) == MPI_ERR_TYPE);
    TRY(error, Bcast, out, -1, MPI_INT, 0, lenient);
    REQUIRE(error_class(error) == MPI_ERR_COUNT);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    received(SIZED(Irecv, in, 8, MPI_INT, left, 1, lenient, &both[0]), 16);
    SIZED(Irecv, in + 100, 1, MPI_INT, left, 2, lenient, &both[1]);
    sent(SIZED(Send, out, 4, MPI_INT, right, 1, lenient), 16, right);
    sent(SIZED(Send, out, 4, MPI_INT, right, 2, lenient), 16, right);
    TRY(error, Waitall, 2, both, (MPI_Status[2]){0});
    REQUIRE(error_class(error) == MPI_ERR_IN_STATUS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    arrived();
    CALL(Comm_free, &lenient);
}

/* A long buffer that is the same few pages over and over. */
static void *hall_of_mirrors(long bytes)
{
    const long pane_bytes = 4 << 20;
    char *hall = mmap(NULL, bytes + pane_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = memfd_create("pane", 0);

    REQUIRE(hall != MAP_FAILED && ftruncate(fd, pane_bytes) == 0);
    for (long at = 0; at < bytes; at += pane_bytes)
        REQUIRE(mmap(hall + at, pane_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd,
                     0) != MAP_FAILED);
    return hall;
}

static void huge_message(void)
{
    MPI_Datatype type = MPI_BYTE;
#ifdef LARGE_COUNTS
    const long bytes = 2049L << 20, count = bytes;
#else
    const long bytes = 4097L << 20, count = bytes >> 20;
    MPI_Type_contiguous(1 << 20, MPI_BYTE, &type);
    MPI_Type_commit(&type);
#endif

    if (rank == 0)
        sent(SIZED(Send, hall_of_mirrors(bytes), count, type, 1, 0, WORLD), bytes, 1);
    if (rank == 1)
        received(SIZED(Irecv, hall_of_mirrors(bytes), count, type, 0, 0, WORLD, &request), bytes), WAIT;
}

static long last_received_bytes;

/* Both forms of a collective. */
#define COLLECTIVE(name, iname, sent_bytes, ...) \
    do { \
        struct site *blocking_ = SIZED(name, __VA_ARGS__); \
        book(blocking_, sent_bytes, last_received_bytes = arrived(), NOBODY); \
        struct site *nonblocking_ = SIZED(iname, __VA_ARGS__, &request); \
        WAIT; \
        book(nonblocking_, sent_bytes, arrived(), NOBODY); \
    } while (0)

/* The same figures as the collective just before. */
#define IN_PLACE(name, sent_bytes, ...) \
    (book(SIZED(name, __VA_ARGS__), sent_bytes, last_received_bytes, NOBODY), (void)arrived())

static const count_t counts[RANKS] = {2, 30, 5};
static const offset_t offsets[RANKS] = {0, 128, 256};
enum { ALL_COUNTS = 37 };

static void rooted_collectives(void)
{
    const int root = 1, is_root = rank == root;
    const count_t *root_counts = is_root ? counts : NONSENSE_ARRAY, own = counts[rank];
    const offset_t *root_offsets = is_root ? offsets : NONSENSE_ARRAY;
    const int root_count = is_root ? 6 : NONSENSE_COUNT;
    MPI_Datatype root_type = is_root ? MPI_INT : NO_TYPE;
#define OWN(buffer, count) \
    is_root ? MPI_IN_PLACE : buffer, is_root ? NONSENSE_COUNT : count, is_root ? NO_TYPE : MPI_INT

    COLLECTIVE(Bcast, Ibcast, is_root ? 44 : 0, is_root ? out : in, 11, MPI_INT, root, WORLD);
    COLLECTIVE(Gather, Igather, 24, out, 6, MPI_INT, in, root_count, root_type, root, WORLD);
    IN_PLACE(Gather, 24, OWN(out, 6), in, root_count, root_type, root, WORLD);
    COLLECTIVE(Gatherv, Igatherv, 4 * own, out, own, MPI_INT, in, root_counts, root_offsets, root_type, root,
               WORLD);
    IN_PLACE(Gatherv, 4 * own, OWN(out, own), in, root_counts, root_offsets, root_type, root, WORLD);
    COLLECTIVE(Scatter, Iscatter, is_root ? 72 : 0, out, root_count, root_type, in, 6, MPI_INT, root, WORLD);
    IN_PLACE(Scatter, is_root ? 72 : 0, out, root_count, root_type, OWN(in, 6), root, WORLD);
    COLLECTIVE(Scatterv, Iscatterv, is_root ? 4 * ALL_COUNTS : 0, out, root_counts, root_offsets, root_type,
               in, own, MPI_INT, root, WORLD);
    IN_PLACE(Scatterv, is_root ? 4 * ALL_COUNTS : 0, out, root_counts, root_offsets, root_type, OWN(in, own),
             root, WORLD);
    COLLECTIVE(Reduce, Ireduce, 52, out, is_root ? in : NULL, 13, MPI_INT, MPI_MAX, root, WORLD);
    /* MPICH 4.0 crashes on this in place unless the root is 0. */
    COLLECTIVE(Reduce, Ireduce, 52, out, in, 13, MPI_INT, MPI_MAX, 0, WORLD);
    IN_PLACE(Reduce, 52, rank ? out : MPI_IN_PLACE, in, 13, MPI_INT, MPI_MAX, 0, WORLD);
}

static void symmetric_collectives(void)
{
    const count_t own = counts[rank];
    count_t mutual[RANKS];
    MPI_Datatype types[RANKS];
    long mutual_count = 0, mutual_bytes = 0;

    for (int peer = 0; peer < RANKS; peer++) {
        mutual_count += mutual[peer] = peer + rank;
        types[peer] = (peer + rank) % 2 ? MPI_SHORT : MPI_DOUBLE;
        mutual_bytes += mutual[peer] * ((peer + rank) % 2 ? 2 : 8);
    }
    CALL(Ibarrier, WORLD, &request), WAIT;
    COLLECTIVE(Allgather, Iallgather, 24, out, 6, MPI_INT, in, 6, MPI_INT, WORLD);
    IN_PLACE(Allgather, 24, MPI_IN_PLACE, NONSENSE_COUNT, NO_TYPE, in, 6, MPI_INT, WORLD);
    COLLECTIVE(Allgatherv, Iallgatherv, 4 * own, out, own, MPI_INT, in, counts, offsets, MPI_INT, WORLD);
    IN_PLACE(Allgatherv, 4 * own, MPI_IN_PLACE, NONSENSE_COUNT, NO_TYPE, in, counts, offsets, MPI_INT, WORLD);
    COLLECTIVE(Alltoall, Ialltoall, 72, out, 6, MPI_INT, in, 6, MPI_INT, WORLD);
    IN_PLACE(Alltoall, 72, MPI_IN_PLACE, NONSENSE_COUNT, NO_TYPE, in, 6, MPI_INT, WORLD);
    COLLECTIVE(Alltoallv, Ialltoallv, 4 * ALL_COUNTS, out, counts, offsets, MPI_INT, in,
               ((count_t[]){own, own, own}), offsets, MPI_INT, WORLD);
    COLLECTIVE(Alltoallv, Ialltoallv, 4 * mutual_count, out, mutual, offsets, MPI_INT, in, mutual, offsets,
               MPI_INT, WORLD);
    IN_PLACE(Alltoallv, 4 * mutual_count, MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, mutual, offsets, MPI_INT,
             WORLD);
    COLLECTIVE(Alltoallw, Ialltoallw, mutual_bytes, out, mutual, offsets, types, in, mutual, offsets, types,
               WORLD);
    IN_PLACE(Alltoallw, mutual_bytes, MPI_IN_PLACE, NULL, NULL, NULL, in, mutual, offsets, types, WORLD);
    COLLECTIVE(Allreduce, Iallreduce, 52, out, in, 13, MPI_INT, MPI_MAX, WORLD);
    IN_PLACE(Allreduce, 52, MPI_IN_PLACE, in, 13, MPI_INT, MPI_MAX, WORLD);
    COLLECTIVE(Scan, Iscan, 52, out, in, 13, MPI_INT, MPI_MAX, WORLD);
    IN_PLACE(Scan, 52, MPI_IN_PLACE, in, 13, MPI_INT, MPI_MAX, WORLD);
    COLLECTIVE(Exscan, Iexscan, 52, out, in, 13, MPI_INT, MPI_MAX, WORLD);
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, 4 * ALL_COUNTS, out, in, counts, MPI_INT, MPI_MAX, WORLD);
    IN_PLACE(Reduce_scatter, 4 * ALL_COUNTS, MPI_IN_PLACE, in, counts, MPI_INT, MPI_MAX, WORLD);
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 72, out, in, 6, MPI_INT, MPI_MAX, WORLD);
    IN_PLACE(Reduce_scatter_block, 72, MPI_IN_PLACE, in, 6, MPI_INT, MPI_MAX, WORLD);
}

static void neighbourhood(MPI_Comm comm, int destinations, int is_symmetric)
{
    const count_t threes[] = {3, 3};
    const MPI_Aint places[] = {0, 128};
    const MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE};

    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, destinations ? 12 : 0, out, 3, MPI_INT, in, 3,
               MPI_INT, comm);
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, destinations ? 12 : 0, out, 3, MPI_INT, in, threes,
               offsets, MPI_INT, comm);
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 12 * destinations, out, 3, MPI_INT, in, 3, MPI_INT,
               comm);
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 12 * destinations, out, threes, offsets, MPI_INT, in,
               threes, offsets, MPI_INT, comm);
    /* MPICH 4.0 delivers nothing here to a rank with more sources than destinations. */
    if (is_symmetric)
        COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 24 * destinations, out, threes, places, types, in,
                   threes, places, types, comm);
    CALL(Comm_free, &comm);
}

static void topologies(void)
{
    const int others[] = {1, 2}, first[] = {0}, weights[] = {1, 1};
    MPI_Comm comm, part;

    CALL(Cart_create, WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &comm);
    CALL(Cart_sub, comm, (int[]){1}, &part);
    neighbourhood(part, rank == 1 ? 2 : 1, 1);
    CALL(Graph_create, WORLD, RANKS, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &comm);
    neighbourhood(comm, rank == 0 ? 2 : 1, 1);
    CALL(Dist_graph_create_adjacent, WORLD, rank ? 1 : 0, first, weights, rank ? 0 : 2, others, weights,
         MPI_INFO_NULL, 0, &comm);
    neighbourhood(comm, rank == 0 ? 2 : 0, 0);
#ifndef ON_MVAPICH /* MVAPICH 4.1 hangs in this, also without hotbin. */
    CALL(Dist_graph_create, WORLD, 1, &rank, (int[]){1}, &right, weights, MPI_INFO_NULL, 0, &comm);
#endif
}

static void exchange(MPI_Comm comm, int to, int to_in_world)
{
    struct site *site =
        SIZED(Sendrecv, out, 10 + rank, MPI_INT, to, 0, in, 99, MPI_INT, ANY, 0, comm, IGNORE);

    sent(site, 4 * (10 + rank), to_in_world);
    received(site, arrived());
}

static void communicators(void)
{
    MPI_Group group;
    MPI_Info info;
    MPI_Comm comm;

    /* The second gets the handle of the first, with its ranks in another order. */
    CALL(Comm_split, WORLD, 0, -rank, &comm);
    exchange(comm, right, 2 - right);
    CALL(Comm_free, &comm);
    CALL(Comm_split, WORLD, 0, rank, &comm);
    exchange(comm, right, right);
    CALL(Comm_disconnect, &comm);

    MPI_Comm_group(WORLD, &group);
    MPI_Info_create(&info);
    CALL(Comm_create, WORLD, group, &comm);
    CALL(Comm_create_group, WORLD, group, 0, &comm);
    CALL(Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, 0, info, &comm);
    CALL(Comm_dup_with_info, WORLD, info, &comm);
    CALL(Comm_set_info, comm, info);
    CALL(Comm_idup, WORLD, &comm, &request), WAIT;
}

/* Ranks 0 and 1 face rank 2. */
static void intercommunicator(void)
{
    const int is_pair = rank < 2, remote = is_pair ? 1 : 2;
    const int root = rank == 1 ? MPI_ROOT : rank == 0 ? MPI_PROC_NULL : 1;
    MPI_Comm half, inter, merged;
    struct site *site;

    CALL(Comm_split, WORLD, is_pair, rank, &half);
    CALL(Intercomm_create, half, 0, WORLD, is_pair ? 2 : 0, 0, &inter);
    if (rank)
        exchange(inter, rank == 1 ? 0 : 1, rank == 1 ? 2 : 1);
    COLLECTIVE(Bcast, Ibcast, rank == 1 ? 44 : 0, rank == 1 ? out : in, 11, MPI_INT, root, inter);
    COLLECTIVE(Gather, Igather, rank == 2 ? 24 : 0, out, 6, MPI_INT, in, 6, MPI_INT, root, inter);
    COLLECTIVE(Scatter, Iscatter, rank == 1 ? 24 : 0, out, 6, MPI_INT, in, 6, MPI_INT, root, inter);
    COLLECTIVE(Reduce, Ireduce, rank == 2 ? 52 : 0, out, in, 13, MPI_INT, MPI_MAX, root, inter);
    COLLECTIVE(Allgather, Iallgather, 24, out, 6, MPI_INT, in, 6, MPI_INT, inter);
    COLLECTIVE(Alltoall, Ialltoall, 24 * remote, out, 6, MPI_INT, in, 6, MPI_INT, inter);
    site = SIZED(Allreduce, out, in, 13, MPI_INT, MPI_MAX, inter);
    book(site, 52, arrived(), NOBODY);
    CALL(Intercomm_merge, inter, is_pair, &merged);
    exchange(merged, rank, left);
}

#define ACCESS(sent_bytes, call, finish) \
    do { \
        struct site *site_ = call; \
        finish; \
        CALL(Win_flush, right, window); \
        book(site_, sent_bytes, arrived(), NOBODY); \
    } while (0)
#define TARGET right, 0, 10, MPI_INT

static void one_sided(void)
{
    MPI_Group world, before, after;
    MPI_Info info;
    MPI_Win window;
    void *memory;

    /* Shared, since Open MPI 4.1 crashes in MPI_Compare_and_swap on other windows within one host. */
    SIZED(Win_allocate_shared, BUFFER_BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    memset(memory, PAYLOAD, BUFFER_BYTES);
    CALL(Win_fence, 0, window);
    CALL(Win_fence, MPI_MODE_NOSUCCEED, window);
    CALL(Win_lock_all, 0, window);
    ACCESS(40, SIZED(Put, out, 10, MPI_INT, TARGET, window), );
    ACCESS(40, SIZED(Rput, out, 10, MPI_INT, TARGET, window, &request), WAIT);
    ACCESS(0, SIZED(Get, in, 10, MPI_INT, TARGET, window), );
    ACCESS(0, SIZED(Rget, in, 10, MPI_INT, TARGET, window, &request), WAIT);
    ACCESS(40, SIZED(Accumulate, out, 10, MPI_INT, TARGET, MPI_MAX, window), );
    ACCESS(40, SIZED(Raccumulate, out, 10, MPI_INT, TARGET, MPI_MAX, window, &request), WAIT);
    ACCESS(40, SIZED(Get_accumulate, out, 10, MPI_INT, in, 10, MPI_INT, TARGET, MPI_MAX, window), );
    ACCESS(
        0,
        SIZED(Get_accumulate, NULL, NONSENSE_COUNT, NO_TYPE, in, 10, MPI_INT, TARGET, MPI_NO_OP, window), );
    ACCESS(40, SIZED(Rget_accumulate, out, 10, MPI_INT, in, 10, MPI_INT, TARGET, MPI_MAX, window, &request),
           WAIT);
    ACCESS(8, CALL(Fetch_and_op, out, in, MPI_LONG, right, 0, MPI_MAX, window), );
    ACCESS(0, CALL(Fetch_and_op, NULL, in, MPI_LONG, right, 0, MPI_NO_OP, window), );
    ACCESS(16, CALL(Compare_and_swap, out, out + 8, in, MPI_LONG, right, 0, window), );
    SIZED(Put, out, 10, MPI_INT, MPI_PROC_NULL, 0, 10, MPI_INT, window);
    CALL(Win_flush_local, right, window);
    CALL(Win_flush_local_all, window);
    CALL(Win_flush_all, window);
    CALL(Win_sync, window);
    CALL(Win_unlock_all, window);
    CALL(Win_lock, MPI_LOCK_SHARED, right, 0, window);
    CALL(Win_unlock, right, window);
    BARRIER;

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &left, &before);
    MPI_Group_incl(world, 1, &right, &after);
    for (int polls = 0; polls < 2; polls++) {
        CALL(Win_post, before, 0, window);
        CALL(Win_start, after, 0, window);
        CALL(Win_complete, window);
        if (polls)
            UNTIL(flag, CALL(Win_test, window, &flag));
        else
            CALL(Win_wait, window);
    }
    MPI_Info_create(&info);
    CALL(Win_set_info, window, info);
    CALL(Win_free, &window);
    SIZED(Win_allocate, 64, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    CALL(Win_free, &window);
    SIZED(Win_create, out, 64, 1, MPI_INFO_NULL, WORLD, &window);
    CALL(Win_free, &window);
    CALL(Win_create_dynamic, MPI_INFO_NULL, WORLD, &window);
    CALL(Win_attach, window, out, 64);
    CALL(Win_detach, window, out);
    CALL(Win_free, &window);
}

#define WRITE(call, finish) (sent(call, 40, NOBODY), finish)
#define READ(call, finish) \
    do { \
        struct site *site_ = call; \
        finish; \
        received(site_, arrived()); \
    } while (0)
#define FROM_OUT out, 10, MPI_INT
#define INTO_IN in, 10, MPI_INT
#define NOTHING (void)0

static void write_file(MPI_File file)
{
    WRITE(SIZED(File_write, file, FROM_OUT, IGNORE), NOTHING);
    WRITE(SIZED(File_write_all, file, FROM_OUT, IGNORE), NOTHING);
    WRITE(SIZED(File_write_shared, file, FROM_OUT, IGNORE), NOTHING);
    WRITE(SIZED(File_write_ordered, file, FROM_OUT, IGNORE), NOTHING);
    WRITE(SIZED(File_write_at, file, 0, FROM_OUT, IGNORE), NOTHING);
    WRITE(SIZED(File_write_at_all, file, 0, FROM_OUT, IGNORE), NOTHING);
    WRITE(SIZED(File_iwrite, file, FROM_OUT, &request), WAIT);
    WRITE(SIZED(File_iwrite_all, file, FROM_OUT, &request), WAIT);
    WRITE(SIZED(File_iwrite_shared, file, FROM_OUT, &request), WAIT);
    WRITE(SIZED(File_iwrite_at, file, 0, FROM_OUT, &request), WAIT);
    WRITE(SIZED(File_iwrite_at_all, file, 0, FROM_OUT, &request), WAIT);
    WRITE(SIZED(File_write_all_begin, file, FROM_OUT), CALL(File_write_all_end, file, out, IGNORE));
    WRITE(SIZED(File_write_at_all_begin, file, 0, FROM_OUT), CALL(File_write_at_all_end, file, out, IGNORE));
    WRITE(SIZED(File_write_ordered_begin, file, FROM_OUT), CALL(File_write_ordered_end, file, out, IGNORE));
}

static void read_file(MPI_File file, MPI_Offset file_bytes)
{
    READ(SIZED(File_read, file, INTO_IN, IGNORE), );
    READ(SIZED(File_read_all, file, INTO_IN, IGNORE), );
    READ(SIZED(File_read_shared, file, INTO_IN, IGNORE), );
    READ(SIZED(File_read_ordered, file, INTO_IN, IGNORE), );
    READ(SIZED(File_read_at, file, file_bytes - 12, INTO_IN, IGNORE), );
    READ(SIZED(File_read_at_all, file, 0, INTO_IN, &status), );
    READ(SIZED(File_iread, file, INTO_IN, &request), WAIT);
    READ(SIZED(File_iread_all, file, INTO_IN, &request), WAIT);
    READ(SIZED(File_iread_shared, file, INTO_IN, &request), WAIT);
    READ(SIZED(File_iread_at, file, 0, INTO_IN, &request), WAIT);
    READ(SIZED(File_iread_at_all, file, 0, INTO_IN, &request), WAIT);
    SIZED(File_read_all_begin, file, INTO_IN);
    READ(CALL(File_read_all_end, file, in, IGNORE), );
    SIZED(File_read_at_all_begin, file, 0, INTO_IN);
    READ(CALL(File_read_at_all_end, file, in, IGNORE), );
    SIZED(File_read_ordered_begin, file, INTO_IN);
    READ(CALL(File_read_ordered_end, file, in, IGNORE), );
}

static void files(void)
{
    MPI_Offset offset;
    MPI_Info info;
    MPI_File file;

    MPI_Info_create(&info);
    CALL(File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    CALL(File_set_info, file, info);
    CALL(File_set_view, file, 0, MPI_BYTE, MPI_BYTE, "native", info);
    CALL(File_set_atomicity, file, 0);
    CALL(File_preallocate, file, 16);
    write_file(file);
    CALL(File_sync, file);
    BARRIER;
    CALL(File_set_size, file, 1000);
    CALL(File_get_size, file, &offset);
    CALL(File_seek, file, 0, MPI_SEEK_SET);
    CALL(File_seek_shared, file, 0, MPI_SEEK_SET);
    CALL(File_get_position_shared, file, &offset);
    read_file(file, 1000);
    CALL(File_close, &file);
    if (rank == 0)
        CALL(File_delete, "data", info);
}

int main(int argc, char **argv)
{
    CALL(Init, &argc, &argv);
    ledger_open();
    left = (rank + RANKS - 1) % RANKS;
    right = (rank + 1) % RANKS;
    send_modes();
    receive_modes();
    completions();
    many_requests();
    persistent_requests();
    derived_datatypes();
    messages_that_are_none();
    errors();
    huge_message();
    rooted_collectives();
    symmetric_collectives();
    topologies();
    communicators();
    intercommunicator();
    one_sided();
    files();
    CALL(Finalize);
    ledger_close();
    return 0;
}
