/* Which parts of the named folders are the runs to compare, where a folder is that of a whole script. */
#pragma once

#include "cli/commands/scaling/study.h"

/* A whole folder, one of its steps, or one of its processes. */
struct job {
    size_t folder;
    uint32_t step;
    long pid;
    const char *command;
    uint32_t ranks;
    double wall_s;
};

typedef VECTOR(struct job) job_list;

/* Notes in the study what it leaves out. */
job_list choose_jobs(struct study *study, const char *const *folders, size_t count);
