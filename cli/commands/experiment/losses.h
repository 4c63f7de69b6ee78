/* Where each sweep over ranks or threads loses time, as `hotbin scaling` finds it in the kept profiles. */
#pragma once

#include "cli/base/terminal.h"
#include "cli/commands/experiment/database.h"

/* Has an `id` of a case first, as an analysis's query does. `top` is for each case, or 0. */
struct table query_losses(const struct database *results, size_t top);

void print_losses(const struct database *results, size_t top, const struct terminal *terminal);
