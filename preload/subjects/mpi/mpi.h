/* What the rest of the library needs of the MPI subject. */
#pragma once

#include "preload/sample/thread.h"

/* In a forked child, which is no rank. */
void mpi_forget(void);

/* After every dlclose, also in a process that is not profiled. */
void mpi_forget_unloaded(void);

void mpi_note_pause(bool is_paused);
void mpi_thread_free(struct sampled_thread *thread);

/* What the wrapper adds to a send. Only for a probe, since it takes the place of the real MPI. */
uint64_t mpi_time_wrapper_ns(void);
