/* An INI file as a list of entries that know their lines, however an editor has saved it. */
#pragma once

#include "cli/base/memory.h"

struct ini_entry {
    const char *path;
    int line;
    const char *key; /* NULL for a section's heading, whose name is the value. */
    const char *value;
};

struct ini_file {
    const char *path;
    char *text;
    VECTOR(struct ini_entry) entries;
    struct string_pool strings;
};

/* Fails on a line that is neither a heading, a KEY = VALUE nor a comment. */
struct ini_file ini_file_read(const char *path);

_Noreturn void fail_at(const struct ini_entry *entry, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

enum value_shape {
    SHAPE_TEXT,    /* One word, which may hold spaces. */
    SHAPE_LIST,    /* Words between commas or spaces. */
    SHAPE_COMMAND, /* Words between spaces. What only a shell could do is refused. */
};
