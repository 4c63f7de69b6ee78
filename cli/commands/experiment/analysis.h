/* The views of an experiment's results. Each is one query; adding one is adding a row to analysis_table. */
#pragma once

#include "cli/commands/experiment/database.h"

/* SQL: each case c with each of its measured runs m. */
#define CASES_AND_RUNS " FROM current_cases c JOIN measured m ON m.case_id = c.id "

/* SQL: the run m was not one MPI job with the ranks of its case. */
#define HAD_OTHER_RANKS "EXISTS (SELECT * FROM summaries WHERE run_id = m.id AND key = 'not_one_job')"

struct analysis {
    const char *name, *help;
    /* A first column named id becomes the case's label, command and parameters. ?1 limits each case's rows.
     */
    const char *sql;
    const char *extras;    /* The columns that text leaves out, each between spaces. */
    const char *optionals; /* Those that it leaves out on a narrow terminal. */
    size_t text_rows;      /* For each case, without --top; 0 if the view has no such limit. */
    const char *if_empty;
    struct table (*query)(const struct database *results, size_t top); /* Where SQL cannot do it. */
};

extern const struct analysis analysis_table[];
extern const size_t analysis_count;

/* Fails with a suggestion. */
const struct analysis *find_analysis(const char *name);

/* With `top` 0, every row. */
struct table build_analysis(const struct database *results, const struct analysis *analysis, size_t top);
