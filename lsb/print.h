/* The text of a file: its header, rows and last lines. Needs the session's lock. */
#pragma once

#include "lsb/table.h"

struct printer {
    int fd, error;   /* The first error stays, and stops all writing. */
    uint64_t offset; /* Of the next byte to be printed. */
    size_t buffered_bytes;
    char buffer[64 * KIB];
};

/* Widens the columns to fit the rows from this one on, and says whether any had to be. */
bool print_measure(const struct table *table, size_t first_row, uint8_t widths[MAX_COLUMNS]);

void print_header(struct printer *printer, const struct table *table, const uint8_t widths[MAX_COLUMNS]);
void print_row(struct printer *printer, const struct table *table, const uint8_t widths[MAX_COLUMNS],
               size_t row);
void print_footer(struct printer *printer, const struct table *table);
void print_flush(struct printer *printer);
