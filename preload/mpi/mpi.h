/* What the rest of the library needs of the MPI subject. */
#pragma once

#include "preload/sample/thread.h"

/* A serial program may look for MPI through a weak symbol, and must not find our wrappers. */
void mpi_hide_if_absent(void);

/* In a forked child, which is no rank. */
void mpi_forget(void);

void mpi_thread_free(struct thread *thread);
