/* The files that a case depends on: its program and libraries, and what its arguments name. A file that a
 * run changes is its output, and is not among them. */
#pragma once

#include "cli/commands/experiment/database.h"
#include "cli/commands/experiment/plan.h"
#include "cli/model/model.h"

struct named_file {
    char *path;
    uint64_t stamp;
};

struct named_files {
    VECTOR(struct named_file) files;
    uint64_t noted_unix_ns;
};

void record_file(const struct database *results, const struct test_case *test, const char *path);

/* Before a run. */
struct named_files note_named_files(const struct test_case *test);

/* After a good run: adds those that it left alone, and the binaries in its profile. */
void record_inputs(const struct database *results, const struct test_case *test,
                   const struct named_files *before, const struct model *model);

void named_files_free(struct named_files *named);

/* A sentence's part on the first recorded file whose contents are no longer the same, or NULL. */
char *find_changed_input(const struct database *results, int64_t case_id);
