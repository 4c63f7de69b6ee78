/* How a case is started: its words, variables and folder, checked before anything runs. */
#pragma once

#include "cli/commands/experiment/plan.h"

/* Fills in the case from its section and its parameters. Paths count from the folder `beside`. */
void prepare_launch(const struct section *section, const char *beside, struct test_case *test);

/* Our environment with the case's variables in it, followed by NULL. */
string_list case_environment(const struct test_case *test);

/* The path as the case's program sees it. */
char *path_from_folder(const char *folder, const char *path);

/* Becomes `hotbin run` or hotbin-mpirun for the case. */
_Noreturn void exec_case(const struct test_case *test, const char *profile);
