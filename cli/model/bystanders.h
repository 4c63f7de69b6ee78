/* Finds the waits that are no part of where the wall time went, because another thread accounts for the same
 * seconds: a library's sleeping helpers, a join, a shell that waits for its child. */
#pragma once

#include "cli/model/model.h"

/* Moves them from the categories' `seconds` to their `left_out_s`. Needs all threads. */
void leave_out_bystanders(struct model *model);

/* What remains of a stay in that category. */
double counted_seconds(const struct model *model, const struct stay *stay, unsigned category);
