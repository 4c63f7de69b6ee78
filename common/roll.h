/* The file in which a job's ranks sign for their folder, so that a second run of the same rank, or another
 * job, does not join it unnoticed. It holds a word for the job, then a byte for each rank. Uses no heap, and
 * is not for signal handlers. */
#pragma once

#include "common/job.h"

#define ROLL_NAME "hotbin-run.ranks"
enum { ROLL_OF_ANOTHER_JOB = 256 };

/* Returns how often this rank has signed before, or ROLL_OF_ANOTHER_JOB. A roll that cannot be written gives
 * 0. */
unsigned roll_sign(const char *folder, const struct job *job);

bool roll_has_other_ranks(const char *folder);

/* The same in all ranks that had signed equally often. */
uint64_t job_run_id(const struct job *job, unsigned earlier_turns);
