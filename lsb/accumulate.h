/* The accumulated format: a row for the n-th record of each id, with its minimum, mean and maximum
 * over the ranks that have one. Needs the session's lock. */
#pragma once

#include "common/basics.h"

/* Over MPI this is collective, and rank 0 writes the file. Otherwise each process writes its own. */
void accumulate(bool over_mpi);
