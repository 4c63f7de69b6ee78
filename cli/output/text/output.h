/* What the commands that print a table share: choosing its format, and what follows it. */
#pragma once

#include "cli/model/model.h"
#include "cli/output/text/render.h"

typedef void table_renderer(const struct table *table, FILE *stream);

/* By the value of --format; NULL is text. Fails for an unknown one. */
table_renderer *find_renderer(const char *format);

/* Warnings first, and at most a screenful. */
void print_note_list(const struct note *notes, size_t count, enum note_level lowest,
                     const struct terminal *terminal);

/* On one line, so that it can be copied. */
void print_next_command(const char *command, const struct terminal *terminal);
