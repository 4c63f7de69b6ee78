/* Command-line options, from a table that also yields --help. */
#pragma once

#include "cli/base/memory.h"

struct option_spec {
    const char *name;
    const char *placeholder; /* NULL for a switch. */
    const char *help;
};

struct usage {
    const char *command, *arguments, *summary;
    const struct option_spec *options;
    size_t option_count;
    bool ends_at_operand; /* What follows the first operand is not ours. */
    void (*print_more_help)(void);
};

struct arguments {
    const char **values;     /* One per option: NULL if absent, "1" for a switch. */
    VECTOR(char *) operands; /* Followed by NULL. */
};

/* Answers --help itself, and fails on a mistake. */
struct arguments parse_arguments(const struct usage *usage, char **words);

uint64_t parse_whole_number(const char *option, const char *value, uint64_t min, uint64_t max);
void print_help_line(const char *label, const char *help);
