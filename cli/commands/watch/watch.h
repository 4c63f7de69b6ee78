/* hotbin report --watch. Each frame is made by a child process, so that nothing it allocates, opens or
 * fails at outlasts it. */
#pragma once

#include "common/basics.h"

/* Returns once in each such child, and at last in the caller itself, when the job has ended. Either way, it
 * gives the profile of which to print one report before exiting. `operand` and `interval` may be NULL. */
char *watch_job(char *operand, const char *interval);
