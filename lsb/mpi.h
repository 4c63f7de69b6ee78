/* The program's MPI, if it has one. The calls are PMPI's own, so no profiler takes our messages for the
 * program's. */
#pragma once

#include "common/subjects/mpi/abi.h"

/* Valid once mpi_is_loaded or mpi_is_running has said so. */
extern struct mpi_library mpi;

/* These three need the session's lock. */
bool mpi_is_loaded(void);
bool mpi_is_running(void);
void mpi_call_at_finalize(void (*function)(void));

/* In a forked child, which may not use its parent's MPI. */
void mpi_disown(void);

void mpi_send(handle communicator, int rank, const void *data, size_t bytes);
void mpi_receive(handle communicator, int rank, void *data, size_t max_bytes);
double mpi_maximum(handle communicator, double value);
