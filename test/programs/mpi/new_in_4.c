/* The calls that MPI 4 added, on two ranks. Each request is started twice, and its line says what both ranks
 * together send and receive in one start. With -DLARGE_COUNTS the large-count forms are used. */
#include <mpi.h>
#include <stddef.h>

/* GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short. */
#pragma GCC diagnostic ignored "-Wstringop-overflow"

#ifdef LARGE_COUNTS
#define SIZED(name) MPI_##name##_c
typedef MPI_Count count_t;
typedef MPI_Aint offset_t;
#else
#define SIZED(name) MPI_##name
typedef int count_t, offset_t;
#endif

#define WORLD MPI_COMM_WORLD
#define INT MPI_INT
#define SUM MPI_SUM

#define TWICE(sent_bytes, received_bytes, function, ...) \
    function(__VA_ARGS__, MPI_INFO_NULL, &request); \
    for (int turn = 0; turn < 2; turn++) \
    MPI_Start(&request), finish(turn)

static MPI_Request request;
static int out[64], in[64], partitions_to_send;

static void finish(int turn)
{
    if (partitions_to_send)
        MPI_Pready_range(0, partitions_to_send - 1, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: MPI_Start has made it active. */
    if (turn)
        MPI_Request_free(&request);
}

/* clang-format off */
static void collectives(int rank)
{
    const count_t counts[] = {1, 2}, own[] = {1 + rank, 1 + rank}, other[] = {2 - rank};
    const offset_t offsets[] = {0, 8};
    const MPI_Aint no_offset[] = {0};
    const MPI_Datatype types[] = {INT, INT};
    const int peer = 1 - rank, weight = 1;
    MPI_Comm pair;

    TWICE(0, 0, MPI_Barrier_init, WORLD);
    TWICE(12, 12, SIZED(Bcast_init), in, 3, INT, 0, WORLD);
    TWICE(24, 24, SIZED(Gather_init), out, 3, INT, in, 3, INT, 0, WORLD);
    TWICE(12, 12, SIZED(Gatherv_init), out, 1 + rank, INT, in, counts, offsets, INT, 0, WORLD);
    TWICE(24, 24, SIZED(Scatter_init), out, 3, INT, in, 3, INT, 0, WORLD);
    TWICE(12, 12, SIZED(Scatterv_init), out, counts, offsets, INT, in, 1 + rank, INT, 0, WORLD);
    TWICE(24, 48, SIZED(Allgather_init), out, 3, INT, in, 3, INT, WORLD);
    TWICE(12, 24, SIZED(Allgatherv_init), out, 1 + rank, INT, in, counts, offsets, INT, WORLD);
    TWICE(48, 48, SIZED(Alltoall_init), out, 3, INT, in, 3, INT, WORLD);
    TWICE(24, 24, SIZED(Alltoallv_init), out, own, offsets, INT, in, counts, offsets, INT, WORLD);
    TWICE(24, 24, SIZED(Alltoallw_init), out, own, offsets, types, in, counts, offsets, types, WORLD);
    TWICE(24, 12, SIZED(Reduce_init), out, in, 3, INT, SUM, 0, WORLD);
    TWICE(24, 24, SIZED(Allreduce_init), out, in, 3, INT, SUM, WORLD);
    TWICE(24, 24, SIZED(Scan_init), out, in, 3, INT, SUM, WORLD);
    TWICE(24, 12, SIZED(Exscan_init), out, in, 3, INT, SUM, WORLD);
    TWICE(24, 12, SIZED(Reduce_scatter_init), out, in, counts, INT, SUM, WORLD);
    TWICE(48, 24, SIZED(Reduce_scatter_block_init), out, in, 3, INT, SUM, WORLD);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &peer, &weight, 1, &peer, &weight, MPI_INFO_NULL, 0, &pair);
    TWICE(24, 24, SIZED(Neighbor_allgather_init), out, 3, INT, in, 3, INT, pair);
    TWICE(12, 12, SIZED(Neighbor_allgatherv_init), out, 1 + rank, INT, in, other, offsets, INT, pair);
    TWICE(24, 24, SIZED(Neighbor_alltoall_init), out, 3, INT, in, 3, INT, pair);
    TWICE(12, 12, SIZED(Neighbor_alltoallv_init), out, own, offsets, INT, in, other, offsets, INT, pair);
    TWICE(12, 12, SIZED(Neighbor_alltoallw_init), out, own, no_offset, types, in, other, no_offset, types, pair);
    MPI_Comm_free(&pair);
}

/* clang-format on */

int main(void)
{
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    collectives(rank);
    if (rank == 0) {
        partitions_to_send = 4;
        TWICE(80, 0, MPI_Psend_init, out, 4, 5, INT, 1, 0, WORLD);
    } else {
        TWICE(0, 80, MPI_Precv_init, in, 2, 10, INT, 0, 0, WORLD);
    }
    SIZED(Isendrecv)(out, 7, INT, 1 - rank, 0, in, 64, INT, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the checker knows only MPI 3. */
    SIZED(Isendrecv_replace)(in, 3, INT, 1 - rank, 0, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the same. */
    /* At the ends of a chain, and with no room to receive, every library's bytes are known. */
    SIZED(Isendrecv)
    (out, 9, INT, rank ? 0 : MPI_PROC_NULL, 0, in, 64, INT, rank ? MPI_PROC_NULL : 1, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the same. */
    SIZED(Isendrecv)(out, 0, INT, 1 - rank, 0, in, 0, INT, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the same. */
    return MPI_Finalize();
}
