/* The stretch of a rank's life that the MPI metrics cover. It runs from the return of the first MPI_Init or
 * MPI_Session_init to the call that finalises the last of them. Not for signal handlers. */
#pragma once

#include "preload/subjects/mpi/library.h"

/* Before a call of RULE_INIT or RULE_FINALIZE, and after it has succeeded. */
void phase_before_call(const struct invocation *invocation);
void phase_after_call(const struct invocation *invocation);

void phase_note_pause(bool is_paused);
