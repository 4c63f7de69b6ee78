/* Gives the time in the kernel and blocked to the functions that caused it, since a loss in one row [kernel]
 * would not say what to change. */
#pragma once

#include "cli/commands/scaling/ledger.h"

/* Moves the weight of each [kernel] below a stack to the function above it. */
void fold_kernel_time(struct model *model);

/* Books the workers' known waits outside MPI and runtimes, as far as there is room. Returns how much. */
double book_blocked_time(struct ledger *ledger, const bool *is_parallel, double room_s);

/* By node, the seconds of those waits in all threads. */
double *sum_blocked_time(const struct model *model);
