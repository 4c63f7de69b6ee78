/* What makes two profiles hard to compare, or impossible. */
#pragma once

#include "cli/commands/diff/match.h"

/* Fails unless both measured the same thing. */
void refuse_unlike(const struct model *before, const struct model *after);

/* Adds notes on how the runs differ, and each profile's own warnings. */
void note_caveats(struct match *match);
