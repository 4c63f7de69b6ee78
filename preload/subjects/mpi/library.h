/* The host's MPI, and the local queries that hotbin makes of it. None of them sends a message. */
#pragma once

#include "common/subjects/mpi/abi.h"
#include "preload/subjects/mpi/call.h"

extern struct mpi_library mpi;

static inline handle handle_argument(const struct invocation *invocation, unsigned position)
{
    return invocation->arguments[position] & mpi.handle_mask;
}

static inline int int_argument(const struct invocation *invocation, unsigned position)
{
    return (int)invocation->arguments[position];
}

static inline handle handle_in_array(long array, size_t index)
{
    return mpi.abi == ABI_MPICH ? ((const unsigned *)array)[index] : ((const handle *)array)[index];
}

/* An empty buffer may come with any datatype, even a null one. */
static inline uint64_t bytes_of(int64_t count, handle type)
{
    long long size = 0;

    if (count > 0)
        mpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * size : 0;
}

/* The count and datatype of one side; a call without a count moves one element. */
static inline uint64_t buffer_bytes(const struct invocation *invocation, enum side side)
{
    const struct call *call = invocation->call;
    long count = call->at.count[side] ? invocation->arguments[call->at.count[side]] : 1;

    return bytes_of(call->has_large_counts ? count : (int)count,
                    handle_argument(invocation, call->at.type[side]));
}

struct arrival {
    uint64_t bytes;
    bool is_message; /* False if it was cancelled or came from MPI_PROC_NULL. */
};

struct arrival read_standard_status(const void *status, bool has_source);

static inline struct arrival read_status(const void *status, bool has_source)
{
    const __typeof__(((union mpi_status *)0)->open_mpi) *open_mpi = status;
    const __typeof__(((union mpi_status *)0)->mpich) *mpich = status;

    if (mpi.abi == ABI_OPEN_MPI)
        return (struct arrival){
            open_mpi->bytes, !has_source || (!open_mpi->is_cancelled && open_mpi->source != mpi.null_rank)};
    if (mpi.abi == ABI_STANDARD)
        return read_standard_status(status, has_source);
    return (struct arrival){(uint64_t)(mpich->bytes_high_and_cancelled >> 1) << 32 | mpich->bytes_low,
                            !has_source ||
                                (!(mpich->bytes_high_and_cancelled & 1) && mpich->source != mpi.null_rank)};
}

static inline int error_in(const void *status)
{
    return *(const int *)((const char *)status + mpi.error_offset);
}

/* MPICH and its offspring complete MPI_Isendrecv with the status of some earlier request, unless it has
 * nobody to send to. */
static inline bool tells_what_is_exchanged(const struct invocation *invocation)
{
    return mpi.is_open_mpi || int_argument(invocation, invocation->call->at.peer[SENDING]) == mpi.null_rank;
}
