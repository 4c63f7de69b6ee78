#include "preload/subjects/mpi/collectives.h"

#include "preload/subjects/mpi/library.h"

static handle communicator_of(const struct invocation *call)
{
    return handle_argument(call, call->call->at.communicator);
}

static int ask(int (*query)(handle, int *), const struct invocation *call)
{
    int answer = 0;

    query(communicator_of(call), &answer);
    return answer;
}

static bool is_inter(const struct invocation *call)
{
    return communicator_of(call) != mpi.world && ask(mpi.Comm_test_inter, call);
}

static bool is_in_place(const struct invocation *call, enum side side)
{
    return call->arguments[call->call->at.buffer[side]] == mpi.in_place;
}

static int64_t count_for(const struct invocation *call, enum side side, int peer)
{
    long counts = call->arguments[call->call->at.counts[side]];

    return call->call->has_large_counts ? ((const int64_t *)counts)[peer] : ((const int *)counts)[peer];
}

/* The part of one side's buffer that belongs to one peer. */
static uint64_t block_bytes(const struct invocation *call, enum side side, int peer)
{
    const struct positions *at = &call->call->at;

    if (!at->counts[side])
        return buffer_bytes(call, side);
    return bytes_of(count_for(call, side, peer), at->types[side]
                                                     ? handle_in_array(call->arguments[at->types[side]], peer)
                                                     : handle_argument(call, at->type[side]));
}

static uint64_t blocks_bytes(const struct invocation *call, enum side side, int peers)
{
    const struct positions *at = &call->call->at;
    uint64_t sum = 0;

    if (!at->counts[side])
        return peers ? peers * buffer_bytes(call, side) : 0;
    for (int peer = 0; peer < peers; peer++)
        sum += at->types[side] ? block_bytes(call, side, peer) : (uint64_t)count_for(call, side, peer);
    return at->types[side] ? sum : bytes_of((int64_t)sum, handle_argument(call, at->type[side]));
}

static uint64_t whole_bytes(const struct invocation *call, enum side side)
{
    return blocks_bytes(call, side, ask(is_inter(call) ? mpi.Comm_remote_size : mpi.Comm_size, call));
}

/* In place, the rank's own block is described only by the other side's arguments. */
static uint64_t own_bytes(const struct invocation *call, enum side side)
{
    return is_in_place(call, side) ? block_bytes(call, !side, ask(mpi.Comm_rank, call))
                                   : buffer_bytes(call, side);
}

static struct traffic rooted_traffic(const struct invocation *call)
{
    int root = int_argument(call, call->call->at.peer[SENDING]);
    bool inter = is_inter(call);
    bool is_root = inter ? root == mpi.root : root == ask(mpi.Comm_rank, call);
    /* Between two groups, the root has no block of its own, and the rest of its group takes no part. */
    bool has_block = !inter || root >= 0;

    switch (call->call->rule) {
    case RULE_BROADCAST:
        return (struct traffic){is_root ? buffer_bytes(call, SENDING) : 0,
                                has_block && !is_root ? buffer_bytes(call, RECEIVING) : 0};
    case RULE_GATHER:
        return (struct traffic){has_block ? own_bytes(call, SENDING) : 0,
                                is_root ? whole_bytes(call, RECEIVING) : 0};
    case RULE_SCATTER:
        return (struct traffic){is_root ? whole_bytes(call, SENDING) : 0,
                                has_block ? own_bytes(call, RECEIVING) : 0};
    default:
        return (struct traffic){has_block ? buffer_bytes(call, SENDING) : 0,
                                is_root ? buffer_bytes(call, RECEIVING) : 0};
    }
}

/* At the edge of a grid that does not wrap, a neighbour is MPI_PROC_NULL. */
static uint64_t grid_bytes(const struct invocation *call, enum side side)
{
    uint64_t sum = 0;

    for (int dimension = ask(mpi.Cartdim_get, call) - 1; dimension >= 0; dimension--) {
        int neighbours[2] = {mpi.null_rank, mpi.null_rank};
        mpi.Cart_shift(communicator_of(call), dimension, 1, &neighbours[0], &neighbours[1]);
        for (int i = 0; i < 2; i++)
            sum += neighbours[i] == mpi.null_rank ? 0 : block_bytes(call, side, 2 * dimension + i);
    }
    return sum;
}

static uint64_t neighbours_bytes(const struct invocation *call, enum side side)
{
    int topology = ask(mpi.Topo_test, call), degrees[2] = {0, 0}, is_weighted;

    if (topology == mpi.cartesian)
        return grid_bytes(call, side);
    if (topology == mpi.graph)
        mpi.Graph_neighbors_count(communicator_of(call), ask(mpi.Comm_rank, call), &degrees[side]);
    else
        mpi.Dist_graph_neighbors_count(communicator_of(call), &degrees[RECEIVING], &degrees[SENDING],
                                       &is_weighted);
    return blocks_bytes(call, side, degrees[side]);
}

static struct traffic one_sided_traffic(const struct invocation *call)
{
    const struct positions *at = &call->call->at;
    bool sends =
        at->buffer[SENDING] && !(at->operation && handle_argument(call, at->operation) == mpi.no_operation);
    uint64_t buffers_sent = call->call->rule == RULE_COMPARE_AND_SWAP ? 2 : 1;

    return (struct traffic){sends ? buffers_sent * buffer_bytes(call, SENDING) : 0,
                            at->buffer[RECEIVING] ? buffer_bytes(call, RECEIVING) : 0};
}

struct traffic collective_traffic(const struct invocation *call)
{
    uint64_t bytes;

    switch (call->call->rule) {
    case RULE_ALLREDUCE:
    case RULE_EXSCAN:
        bytes = buffer_bytes(call, SENDING);
        return (struct traffic){bytes,
                                call->call->rule == RULE_EXSCAN && ask(mpi.Comm_rank, call) == 0 ? 0 : bytes};
    case RULE_ALLGATHER:
        return (struct traffic){own_bytes(call, SENDING), whole_bytes(call, RECEIVING)};
    case RULE_ALLTOALL:
        bytes = whole_bytes(call, RECEIVING);
        return (struct traffic){is_in_place(call, SENDING) ? bytes : whole_bytes(call, SENDING), bytes};
    case RULE_REDUCE_SCATTER:
        return (struct traffic){blocks_bytes(call, RECEIVING, ask(mpi.Comm_size, call)),
                                block_bytes(call, RECEIVING, ask(mpi.Comm_rank, call))};
    case RULE_NEIGHBOUR_GATHER:
        return (struct traffic){neighbours_bytes(call, SENDING) ? buffer_bytes(call, SENDING) : 0,
                                neighbours_bytes(call, RECEIVING)};
    case RULE_NEIGHBOUR_ALLTOALL:
        return (struct traffic){neighbours_bytes(call, SENDING), neighbours_bytes(call, RECEIVING)};
    case RULE_ONE_SIDED:
    case RULE_COMPARE_AND_SWAP:
        return one_sided_traffic(call);
    default:
        return rooted_traffic(call);
    }
}
