/* A study as text for a person. */
#pragma once

#include "cli/base/terminal.h"
#include "cli/commands/scaling/tables.h"

/* Such as "Strong scaling of ./app". */
char *describe_study(const struct study *study);

/* One sentence on how much the largest runs lose. */
char *describe_loss(const struct study *study);

const char *describe_study_noise(const struct study *study);

/* That sentence, and those on the causes. */
void print_causes(const struct study *study, const struct terminal *terminal);

/* `top` rows of each table, or all for 0. */
void print_study(const struct study *study, size_t top, FILE *stream);
