/* hotbin report --watch. Each frame is made by a child process, so that nothing it allocates, opens or
 * fails at outlasts it. */
#pragma once

#include "common/basics.h"

/* Returns once in each such child, and at last in the caller itself, when the job has ended. Either way, it
 * gives the profile of which to print one report before exiting. `operand` and `interval` may be NULL. */
char *watch_job(char *operand, const char *interval);

enum { SILENCE_LIMIT_S = 120 };

enum job_state {
    JOB_NOT_STARTED, /* No process has written yet. */
    JOB_RUNNING,
    JOB_ENDED,
    JOB_SILENT, /* No end is recorded, and for SILENCE_LIMIT_S there has been no sign of life. */
};

/* Judged from the profile's files. */
enum job_state job_state_of(const char *path);
