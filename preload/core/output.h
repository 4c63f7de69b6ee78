/* Writes a file so that it appears whole or not at all, without stdio, the heap or SIGXFSZ.
 * Callers hold the set-up lock. Safe in a host's signal handler. */
#pragma once

#include <limits.h>

#include "common/basics.h"

struct output {
    long fd;
    int error;
    uint64_t allowed_bytes;
    size_t buffered_bytes;
    char temporary_path[PATH_MAX];
    char buffer[16 * KIB];
};

void output_open(struct output *output, const char *path);
void output_write(struct output *output, const void *bytes, size_t count);

/* Replaces the first bytes, once all are written. */
void output_rewrite_start(struct output *output, const void *bytes, size_t count);

/* Renames the file into place. Returns 0, or the first errno value, with nothing left behind. */
int output_close(struct output *output, const char *path);
