/* What the commands that print a table of their own share: choosing its format, and their notes. */
#pragma once

#include "cli/load/model.h"
#include "cli/render/render.h"

typedef void table_renderer(const struct table *table, FILE *stream);

/* By the value of --format; NULL is text. Fails for an unknown one. */
table_renderer *find_renderer(const char *format);

/* Warnings first, and at most a screenful. */
void render_note_list(const struct note *notes, size_t count, FILE *stream);

/* On one line, so that it can be copied. */
void render_next_command(const char *command, FILE *stream);
