/* The run in words: what ran, what was measured, and which part of it was loaded. */
#pragma once

#include "cli/model/model.h"

/* These describe the process that the user started, or else the first of the job. */
const char *run_command(const struct model *model);
char *describe_run_ending(const struct model *model);

/* "CPU time", "wall time", or the event's name. */
const char *measured_quantity(const struct model *model);

static inline const char *weight_unit(const struct model *model)
{
    return model->method.event_is_clock ? "seconds" : "events";
}

/* As a shell reads them, with a space before each, such as " --rank 3"; or "". */
char *describe_filters(const struct load_options *options);
