/* Reads a run's trace as spans, and puts them in order once the subjects have added theirs. */
#pragma once

#include "cli/model/file_process.h"

void trace_model_add(struct file_process *file);
void trace_model_finish(struct model *model);
