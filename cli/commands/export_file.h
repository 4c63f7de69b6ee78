/* Where an export goes. A file is written beside its place and renamed, so it appears whole or not at all.
 * Each function fails with a message rather than return an error. */
#pragma once

#include <stdio.h>

#include "common/basics.h"

struct output {
    const char *name; /* As the user gave it; "-" is stdout. */
    char *path;       /* With links followed. NULL for stdout, a pipe or a device, which are written as is. */
    char *temporary;
    FILE *stream;
};

/* Refuses what cannot be written, and the files of profiles. `profile` is the one being exported. */
struct output output_open(const char *name, const char *profile);

/* `error` is 0, or the errno value of a writer that went by the temporary path. */
void output_close(struct output *output, int error);
