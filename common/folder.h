/* Naming and making a profile's folder. Uses no heap, and is not for signal handlers. */
#pragma once

#include "common/job.h"
#include "common/text.h"

#define FOLDER_PREFIX "hotbin-"

/* Adds the path, behind the current folder if it is relative. */
bool add_absolute_path(struct text *text, const char *path);

/* Makes a folder and its parents unless they exist. Returns 0 or an errno value. */
int make_folders(const char *path);

/* Makes the default folder, here: the first free hotbin-PROGRAM-N. The ranks of a job with an id all arrive
 * at hotbin-PROGRAM-job-ID, and at the same with -N when they run it again. Returns 0 or an errno value. */
int make_default_folder(const char *program, const struct job *job, struct text *path);

/* An id that no other run will have. */
uint64_t new_run_id(void);
