/* From the folders that were named to a study: which runs they hold, and whether those can be compared. */
#pragma once

#include "cli/commands/scaling/study.h"

struct study_request {
    const char *const *folders;
    size_t folder_count;
    struct load_options options;
    const uint32_t *workers; /* One for each run, as the user counts them; or NULL. */
    size_t workers_count;
    bool are_per_rank; /* Those count one rank's threads, and may be 0 for unknown. */
    bool is_weak;
    bool counts_launcher; /* The wall time is that of the whole command. */
};

/* Returns why the runs cannot be compared, on the heap, or else NULL. */
char *open_study(struct study *study, const struct study_request *request);
void study_free(struct study *study);
