/* Writes a file so that it appears whole or not at all.
 * Callers hold the set-up lock. Safe in a host's signal handler. */
#pragma once

#include <limits.h>

#include "preload/core/writer.h"

struct output {
    struct writer writer;
    char temporary_path[PATH_MAX];
};

void output_open(struct output *output, const char *path);

/* Renames the file into place. Returns 0, or the first errno value, with nothing left behind. */
int output_close(struct output *output, const char *path);
