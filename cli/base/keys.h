/* A struct as a small file of KEY=VALUE lines. */
#pragma once

#include "common/basics.h"

struct key {
    const char *name; /* NULL ends a list. */
    size_t field;     /* A uint64_t, or a string on the heap. */
    bool is_text;
};

/* With `is_new`, fails with EEXIST if the file is there. Returns 0 or an errno value. */
int keys_write(const char *path, const struct key *keys, const void *values, bool is_new);

/* Leaves a field as it is if the file or its key is missing. */
void keys_read(const char *path, const struct key *keys, void *values);
