/* A study as tables. All times are seconds per worker, and so compare with the wall time. */
#pragma once

#include "cli/commands/scaling/loss.h"
#include "cli/views/table.h"

enum layout {
    LAYOUT_OF_POINTS, /* For people: a column for each number of workers. */
    LAYOUT_OF_RUNS,
    LAYOUT_PLAIN, /* Nothing but the name, the loss and the runs. */
};

extern const char *const cause_names[CAUSE_COUNT];

typedef void study_view(const struct study *study, enum layout layout, struct table *table);

study_view curve_table, functions_table, paths_table, sites_table;

/* What follows a part's name in every table. */
void add_loss_columns(const struct study *study, struct table *table, enum layout layout);
void add_loss_cells(const struct study *study, const struct amount *part, struct table *table,
                    enum layout layout);
