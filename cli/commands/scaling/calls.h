/* The MPI calls in a run's ledger. Their clocks replace their samples, which miss the time that a call
 * sleeps or spends in the kernel. */
#pragma once

#include "cli/commands/scaling/ledger.h"

/* Comes before any other row without a node is added. */
void book_calls(struct ledger *ledger, const bool *is_parallel);

/* Moves the ranks' waiting to the code that only one of them runs. */
void charge_serial_ranks(struct ledger *ledger);
