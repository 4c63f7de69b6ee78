/* Why time was lost: the kinds of loss, told apart and put in sentences. */
#pragma once

#include "cli/commands/scaling/tables.h"

/* Decides which of the booked work is serial or replicated. */
void classify_work(struct study *study);

study_view causes_table;
