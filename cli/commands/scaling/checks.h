/* What makes runs unfit to compare, and what a reader should know of those that are. */
#pragma once

#include "cli/commands/scaling/study.h"

/* Each returns a sentence on the heap, or NULL. The second needs the bookings. */
char *find_unfit_run(const struct study *study);
char *find_other_program(struct study *study);

void note_study_caveats(struct study *study);
