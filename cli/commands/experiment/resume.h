/* Matches a plan's cases with those in the results, so that only runs made under the same conditions add up.
 */
#pragma once

#include "cli/commands/experiment/database.h"
#include "cli/commands/experiment/plan.h"

/* What to do about a case that has runs, if its conditions have changed. */
enum on_change { CHANGE_REFUSE, CHANGE_REDO, CHANGE_MIX };

/* Gives each case its id, and makes them the current ones. Changes nothing if it fails. */
void enter_cases(const struct database *results, struct plan *plan, const struct table *machine,
                 enum on_change policy);

/* Before each run, since a program may be rebuilt while its experiment is going. */
void check_inputs(const struct database *results, const struct test_case *test, enum on_change policy);
