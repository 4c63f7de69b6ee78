/* The text of a file: its header, rows and last lines. Needs the session's lock. */
#pragma once

#include "lsb/table.h"
#include "preload/core/writer.h"

/* Widens the columns to fit the rows from this one on, and says whether any had to be. */
bool print_measure(const struct table *table, size_t first_row, uint8_t widths[MAX_COLUMNS]);

void print_header(struct writer *writer, const struct table *table, const uint8_t widths[MAX_COLUMNS]);
void print_row(struct writer *writer, const struct table *table, const uint8_t widths[MAX_COLUMNS],
               size_t row);
void print_footer(struct writer *writer, const struct table *table);
