/* What an experiment's file asks for: its commands, each with its own keys and those that all share. */
#pragma once

#include "cli/commands/experiment/words.h"

enum field_kind {
    FIELD_COMMAND,
    FIELD_SWEEP,
    FIELD_RANKS,
    FIELD_THREADS,
    FIELD_ENV,
    FIELD_FOLDER,
    FIELD_INPUT,
    FIELD_LAUNCHER,
    FIELD_OPTIONS,
    FIELD_COVERAGE,
    FIELD_REPETITIONS,
    FIELD_WARMUPS,
    FIELD_TIME_LIMIT,
    FIELD_SEED,
};

/* One KEY = VALUE, checked. */
struct field {
    enum field_kind kind;
    char *name; /* What follows "sweep." or "env.", and otherwise the key. */
    const struct ini_entry *entry;
    string_list words;
    uint64_t number; /* Of a key that takes one; a time is in nanoseconds. */
};

struct section {
    const char *name;
    struct ini_entry heading;
    VECTOR(struct field) fields; /* By kind, then by name. */
};

struct design {
    struct ini_file file;
    struct section shared;
    VECTOR(struct section) commands;
};

/* Fails on the first mistake, with its line. */
struct design design_read(const char *path);

/* NULL if the key is absent or empty. */
const struct field *find_field(const struct section *section, enum field_kind kind);

/* The key's number, or its default. */
uint64_t field_number(const struct section *section, enum field_kind kind);
