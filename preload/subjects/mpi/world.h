/* Who is who among the job's processes. MPI_COMM_WORLD tells after MPI_Init, and a session's process set
 * "mpi://WORLD" tells the same without it. Only local queries are made. Not for signal handlers. */
#pragma once

#include "preload/subjects/mpi/library.h"

struct place_in_world {
    int rank, size; /* The size is 0 if it is not known. */
};

/* After a session has begun, and before it ends. The session 0 stands for MPI_Init and MPI_Finalize. */
struct place_in_world world_open(handle session);
void world_close(handle session);

/* Negative for a process outside the world. */
int world_rank_of(handle communicator, int rank);
