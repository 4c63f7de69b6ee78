/* Which parts of a run's call tree one worker runs while the others have nothing to do. */
#pragma once

#include "cli/commands/scaling/ledger.h"

/* By node: whether a rank's threads run it together. */
bool *find_parallel_nodes(const struct ledger *ledger);

/* By node: the share of its own time in which one rank runs it alone; or one thread, if the node is among
 * `is_parallel`, which is NULL for ranks. */
double *find_solo_shares(const struct ledger *ledger, const bool *is_parallel);

/* Names the ledger's uneven function, among the nodes that nobody has been charged for waiting for. */
void find_uneven_function(struct ledger *ledger);
