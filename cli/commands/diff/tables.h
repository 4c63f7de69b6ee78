/* Two profiles' functions, categories, MPI calls or regions side by side, with the largest change first. */
#pragma once

#include "cli/commands/diff/match.h"
#include "cli/views/table.h"

struct diff_request {
    const struct match *match;
    const char *function; /* Part of a name, or NULL. */
    bool compares_totals;
    bool wants_only_changes; /* Of the categories, which then stand beside other tables. */
};

/* What --fail-above judges. */
struct growth {
    const char *subject;
    double before, after, noise;
};

/* Each fills its table, and returns the sum or the row that stands for it. */
typedef struct growth diff_function(const struct diff_request *request, struct table *table);
diff_function diff_functions, diff_categories, diff_mpi, diff_regions;

/* Of all rows together. */
struct growth total_growth(const struct match *match);

/* In percent of `before`, once the noise is taken off. Infinite for what is new. */
double certain_growth_pct(struct growth growth);
