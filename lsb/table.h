/* What a file shows, as rows of cells and as text; and the table of this process's records. Needs the
 * session's lock. */
#pragma once

#include "lsb/session.h"
#include "lsb/words.h"
#include "preload/core/writer.h"

/* Time, overhead and the counters. */
enum { MAX_MEASURES = 2 + MAX_COUNTERS, MAX_COLUMNS = MAX_PARAMETERS + 3 * MAX_MEASURES + 3 };

struct table {
    size_t row_count, column_count;
    size_t parameter_count; /* They are the first columns. */
    const char *names[MAX_COLUMNS];
    bool ends_with_stack;
    uint64_t lost_records;
    /* A number is printed into the empty text. */
    const char *(*cell)(size_t row, size_t column, struct text *number);
    /* Whether a row may yet change, and whether any has; NULL for a table that is written once. */
    bool (*is_open)(size_t row);
    bool (*was_revised)(void);
};

const struct table *table_of_records(void);
const char *stack_cell(const struct record *record);

/* Widens the columns to fit the rows from this one on, and says whether any had to be. */
bool print_measure(const struct table *table, size_t first_row, uint8_t widths[MAX_COLUMNS]);

void print_header(struct writer *writer, const struct table *table, const uint8_t widths[MAX_COLUMNS]);
void print_row(struct writer *writer, const struct table *table, const uint8_t widths[MAX_COLUMNS],
               size_t row);
void print_footer(struct writer *writer, const struct table *table);
