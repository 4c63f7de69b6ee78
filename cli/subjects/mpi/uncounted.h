/* Warns of MPI calls that were sampled but not counted. */
#pragma once

#include "cli/model/model.h"

void note_uncounted_mpi(struct model *model);
