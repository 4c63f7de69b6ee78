/* The sentences that say what a report leaves out, substitutes or cannot be sure of. */
#pragma once

#include "cli/model/model.h"

/* Far above the largest machines. */
enum { MAX_LISTED_JOB_SIZE = 1 << 24 };

void notes_add_all(struct model *model);

/* The share of stacks that reached their root, from 0 to 100; NAN if none were walked. */
double complete_stacks_pct(const struct model *model);

/* Whether the run was sampled, but too thinly to rank its functions. */
bool has_too_few_samples(const struct model *model);

/* A folder should hold one run, and in it one process of each rank that calls MPI_Init. */
size_t count_runs(const struct model *model);
bool repeats_a_rank(const struct model *model);
