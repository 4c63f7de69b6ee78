/* Under MPI_THREAD_MULTIPLE, one thread may free a datatype or communicator that another's call still
 * uses. MPI keeps it until that call returns, but no longer, and that is when we would ask about it. */
#pragma once

#include "preload/subjects/mpi/library.h"

extern uint64_t free_count;

/* Before a call whose first argument points to the handle that it frees. */
void frees_note(const struct invocation *invocation);

/* Whether the call's handles have survived since `free_count` had that value. Either way, none is freed
 * until frees_allow. */
bool frees_hold(const struct invocation *invocation, uint64_t count_at_entry);
void frees_allow(void);
