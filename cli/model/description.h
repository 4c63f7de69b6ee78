/* The run in words: what ran, and how it ended. */
#pragma once

#include "cli/model/model.h"

/* These describe the process that the user started, or else the first of the job. */
const char *run_command(const struct model *model);
char *describe_run_ending(const struct model *model);

/* As --source spells it, or "unknown". NULL for none. */
const char *source_name(uint32_t source);
