/* The program's MPI, if it has one: with Open MPI's ABI, MPICH's or the standard one. Handles are passed as
 * words. The calls are PMPI's own, so no profiler takes our messages for the program's. */
#pragma once

#include "common/basics.h"

typedef uintptr_t handle;

/* clang-format off */
#define MPI_CALLS(X) \
    X(Initialized, (int *)) \
    X(Finalized, (int *)) \
    X(Comm_rank, (handle, int *)) \
    X(Comm_size, (handle, int *)) \
    X(Comm_dup, (handle, handle *)) \
    X(Comm_free, (handle *)) \
    X(Comm_create_keyval, (void *, void *, int *, void *)) \
    X(Comm_set_attr, (handle, int, void *)) \
    X(Send, (const void *, int, handle, int, int, handle)) \
    X(Recv, (void *, int, handle, int, int, handle, void *)) \
    X(Allreduce, (const void *, void *, int, handle, handle, handle)) \
    X(Ibarrier, (handle, handle *)) \
    X(Test, (handle *, int *, void *))
/* clang-format on */

#define MPI_CALL_MEMBER(name, parameters) int(*name) parameters; /* NOLINT: a parameter list. */

/* Valid once mpi_is_loaded or mpi_is_running has said so. */
extern struct mpi_library {
    handle world, self, byte, real, maximum, handle_mask;
    void *ignored_status;
    MPI_CALLS(MPI_CALL_MEMBER)
} mpi;

/* These three need the session's lock. */
bool mpi_is_loaded(void);
bool mpi_is_running(void);
void mpi_call_at_finalize(void (*function)(void));

/* In a forked child, which may not use its parent's MPI. */
void mpi_disown(void);

void mpi_send(handle communicator, int rank, const void *data, size_t bytes);
void mpi_receive(handle communicator, int rank, void *data, size_t max_bytes);
double mpi_maximum(handle communicator, double value);
