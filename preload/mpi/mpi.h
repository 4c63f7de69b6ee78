/* What the rest of the library needs of the MPI subject. */
#pragma once

#include "preload/sample/thread.h"

/* In a forked child, which is no rank. */
void mpi_forget(void);

void mpi_thread_free(struct thread *thread);
