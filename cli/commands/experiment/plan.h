/* An experiment's cases: each command with each combination of its values, ready to start. */
#pragma once

#include "cli/commands/experiment/design.h"

struct test_case {
    const char *command;       /* Its section's name. */
    parameter_list parameters; /* The swept ones by name, then ranks, then threads. */
    char *label;               /* Such as "melt size=10 ranks=2". It identifies the case. */
    char *series;              /* The same without ranks and threads. */
    int64_t ranks, threads;    /* -1 if not given. */

    string_list words;     /* What follows `hotbin run --`, or hotbin-mpirun if there is a launcher. */
    string_list variables; /* NAME=VALUE, on top of our own environment. */
    char *launcher, *launcher_path;
    char *program, *folder, *input; /* Absolute; the input may be NULL. */
    char *command_line;             /* As a person would type it. */
    char *coverage_pattern;
    uint64_t repetitions, warmups;
    uint64_t time_limit_ns; /* 0 for none. */

    int64_t id; /* In the results. */
};

struct plan {
    struct design design;
    VECTOR(struct test_case) cases;
    uint64_t seed;
};

/* Fails on the first mistake, with its line. A missing program or folder is one. */
struct plan plan_read(const char *path);
