/* What an MPI launcher's environment says about this process, and which programs are launchers. */
#pragma once

#include "common/format.h"

struct job {
    int32_t rank;  /* NO_RANK outside a job. */
    uint32_t size; /* 0 if the launcher does not say. */
    uint64_t id;   /* The same in every rank; 0 if the launcher gives none. */
};

struct job job_from_environment(char *const *environment);
bool is_launcher(const char *program_path);
