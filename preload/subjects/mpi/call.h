/* A row of calls.def, and one call in progress. Arguments travel as words, which suits every ABI:
 * MPICH's handles are ints, and the others' are pointers. */
#pragma once

#include "common/basics.h"

enum { MAX_ARGUMENTS = 13, MAX_CALL_NAME_BYTES = 40 };

enum call_rule {
    RULE_TIME, /* It moves no data of the program's. */
    RULE_SEND,
    RULE_RECEIVE,
    RULE_EXCHANGE,
    RULE_WRITE,
    RULE_SEND_INIT,
    RULE_RECEIVE_INIT,
    RULE_START,
    RULE_COMPLETE,
    RULE_TEST, /* A poll that may complete requests. */
    RULE_POLL, /* Any other call that only asks whether something has happened. */
    RULE_FREE_REQUEST,
    RULE_FREE_COMMUNICATOR,
    RULE_FREE_DATATYPE, /* Watched, but not counted. */
    RULE_INIT,
    RULE_FINALIZE,
    RULE_ABORT,
    RULE_PCONTROL,
    /* From here on, the arguments alone give the bytes; see collectives.c. */
    RULE_BROADCAST,
    RULE_GATHER,
    RULE_SCATTER,
    RULE_ALLGATHER,
    RULE_ALLTOALL,
    RULE_REDUCE,
    RULE_ALLREDUCE,
    RULE_EXSCAN,
    RULE_REDUCE_SCATTER,
    RULE_NEIGHBOUR_GATHER,
    RULE_NEIGHBOUR_ALLTOALL,
    RULE_ONE_SIDED,
    RULE_COMPARE_AND_SWAP,
};

enum side { SENDING, RECEIVING };

/* The positions of arguments, counting from 1; 0 where the call has none. */
struct positions {
    uint8_t buffer[2], count[2], type[2], counts[2], types[2], peer[2];
    uint8_t communicator, operation, request, status, length, flag, index, index_count;
    uint8_t persistent_request, partitions;
};

/* The constant part. It holds no pointer, so that a program without MPI pays for no relocation. */
struct call_row {
    char name[MAX_CALL_NAME_BYTES]; /* As PMPI_Send; the usual name starts one later. */
    char roles[MAX_ARGUMENTS + 1];
    uint8_t rule;
    bool has_large_counts;
};

/* The last two are the stand-ins that lookups.h describes. */
enum spelling { AS_PMPI, AS_MPI, AS_LOOKED_UP_PMPI, AS_LOOKED_UP_MPI, SPELLING_COUNT };

struct call {
    struct target *targets[SPELLING_COUNT]; /* By spelling. */
    const struct call_row *row;
    struct positions at;
    uint32_t label;
    uint8_t rule;
    bool has_large_counts;
};

struct invocation {
    const struct call *call;
    long *arguments; /* From 1. */
};

/* Counts a call and passes it on. `frame` is the wrapper's own. */
int mpi_intercept(struct call *call, const struct call_row *row, enum spelling spelling, long *arguments,
                  const void *frame);

/* For `hotbin calibrate`: what the wrapper adds to a send. It takes the place of the real MPI. */
uint64_t mpi_time_wrapper_ns(void);
