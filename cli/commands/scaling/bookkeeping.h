/* Fills in a run's ledger. Samples give the work and clocks the rest, and a wait for code that runs alone is
 * charged to that code. */
#pragma once

#include "cli/commands/scaling/ledger.h"

struct ledger open_ledger(const struct model *model, const struct workers *workers);
void ledger_free(struct ledger *ledger);
