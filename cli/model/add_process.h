/* Adds one file's process, threads and call trees to the model. */
#pragma once

#include "cli/model/model.h"
#include "cli/read/image.h"

void add_process(struct model *model, const char *path, const struct image *image);

/* Once all files are in: the CPU time that no thread's record covers, and the run's totals. */
void add_process_remainders(struct model *model);
