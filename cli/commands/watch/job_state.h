/* Whether the job behind a profile still runs, judged from its files. */
#pragma once

enum { SILENCE_LIMIT_S = 120 };

enum job_state {
    JOB_NOT_STARTED, /* No process has written yet. */
    JOB_RUNNING,
    JOB_ENDED,
    JOB_SILENT, /* No end is recorded, and for SILENCE_LIMIT_S there has been no sign of life. */
};

enum job_state job_state_of(const char *path);
