/* What a person reads of an experiment: the main views together, and what they must know to trust them. */
#pragma once

#include <stdio.h>

#include "cli/commands/experiment/database.h"

/* `top` limits each case's functions and regions; 0 for all. */
void print_overview(const struct database *results, size_t top, FILE *stream);

/* One view as text, with a heading shortened to fit 80 columns. */
void render_analysis(struct table *table, FILE *stream);

/* Failures, and whatever else the figures alone would hide. */
void print_caveats(const struct database *results, FILE *stream);

/* Each case with its command line, for a dry run. */
void print_cases(const struct database *results, FILE *stream);
