/* Tables as text for people, and as CSV and JSON for programs. */
#pragma once

#include "cli/base/terminal.h"
#include "cli/views/table.h"

void render_text(const struct table *table, FILE *stream);
void render_csv(const struct table *table, FILE *stream);
void render_json(const struct table *table, FILE *stream);

/* A cell as a person reads it. */
char *format_cell(const struct table *table, enum column_type type, struct cell cell);

/* With a comma between thousands. */
char *format_count(uint64_t count);
