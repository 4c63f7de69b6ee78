/* How a case is started: its words, variables and folder, checked before anything runs. */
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

/* Fills in the case from its section and its parameters. Paths count from the folder `beside`. */
void prepare_launch(const struct section *section, const char *beside, struct test_case *test);

/* Our environment with the case's variables in it, followed by NULL. */
string_list case_environment(const struct test_case *test);

/* The path as the case's program sees it. */
char *path_from_folder(const char *folder, const char *path);

/* Becomes `hotbin run` or hotbin-mpirun for the case. */
_Noreturn void exec_case(const struct test_case *test, const char *profile);
