/* Call stacks as cells: names from the outermost function in, joined by semicolons. libdw is opened
 * for the names and to unwind snapshots. None of this is for a signal handler, nor under the session's lock.
 */
#pragma once

#include "lsb/snapshot.h"

/* Does the slow part of the first stack ahead of time. Snapshots are of the thread that calls it. */
void stacks_prepare(void);

/* These return a cell on the heap, or NULL. */
char *stack_of_caller(void *return_address);
char *stack_of_snapshot(const struct snapshot *snapshot);

/* For fork. This lock comes before the session's. It fails if the thread has it already. */
bool stacks_lock(void);
void stacks_unlock(void);
