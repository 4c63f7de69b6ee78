/* The views. Each turns the model into one table; adding one is adding a row to view_table. */
#pragma once

#include <math.h>

#include "cli/model/model.h"
#include "cli/views/table.h"

struct view_request {
    const struct model *model;
    const struct model *const *compared; /* For a view that compares: all profiles, the first too. */
    size_t compared_count;
    size_t top;           /* 0 for every row. */
    const char *function; /* Part of a name, or NULL. */
    bool folds_recursion; /* In a tree, a function that calls itself is one row. */
};

typedef void view_function(const struct view_request *request, struct table *table);

struct view {
    const char *name, *help;
    view_function *build;
    enum detail detail;
    size_t text_rows; /* What a person sees without --top; 0 for all. */
    bool compares, filters_by_function, reads_trace;
    const char *if_empty;
};

extern const struct view view_table[];
extern const size_t view_count;

/* Fails with a suggestion. */
const struct view *find_view(const char *name);
struct table build_view(const struct view *view, const struct view_request *request);

view_function summary_view, functions_view, lines_view, addresses_view, modules_view, tree_view, callers_view,
    threads_view, processes_view, ranks_view, imbalance_view, mpi_view, mpi_sites_view, mpi_pairs_view,
    mpi_sizes_view, mpi_site_sizes_view, openmp_view, openmp_threads_view, openmp_teams_view, trace_view,
    timeline_view, counters_view, regions_view, region_times_view, findings_view;

view_function energy_view, power_view;
void add_energy_summary(const struct model *model, struct table *table);

bool request_wants(const struct view_request *request, uint32_t function);

/* One column for each event of --count, and for each metric that they yield. `counts` is NULL where they
 * were not measured, and `time_s` is what a rate is per. */
void add_count_columns(const struct model *model, struct table *table);
void add_count_cells(const struct model *model, const struct counts_record *counts, double time_s,
                     struct table *table);
void add_function_counts(const struct model *model, const struct function *function, struct table *table);
bool has_any_count(const struct counts_record *counts);

static inline struct cell share_cell(const struct model *model, double weight)
{
    return real_cell(model->total > 0 ? 100 * weight / model->total : NAN);
}

/* For a field of the file in which 0 means "not measured". */
static inline struct cell measured_cell(uint64_t value)
{
    return value ? integer_cell(value) : empty_cell;
}

/* A row that comes from the clocks has no samples to count. */
static inline struct cell samples_cell(const struct function *function, uint64_t samples)
{
    return function->is_remainder ? empty_cell : integer_cell(samples);
}
