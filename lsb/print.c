/* The text of a file: its header, rows and last lines. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/clock.h"
#include "lsb/table.h"

/* A longer cell pushes the rest of its row along. */
enum { MAX_WIDTH = 40 };

/* Only for strings and whole numbers, which no locale changes. Escapes make a string up to 4 times as long.
 */
__attribute__((format(printf, 2, 3))) static void print(struct writer *writer, const char *format, ...)
{
    static char line[5 * MAX_STRING_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    writer_add(writer, line, strlen(line));
}

static void print_cell(struct writer *writer, const char *cell, size_t width, bool is_last)
{
    static const char spaces[MAX_WIDTH] = {[0 ... MAX_WIDTH - 1] = ' '};
    size_t length = strlen(cell);

    writer_add(writer, spaces, excess_u64(width, length));
    writer_add(writer, cell, length);
    writer_add(writer, is_last ? "\n" : " ", 1);
}

static void print_comment(struct writer *writer, const char *label, const char *text)
{
    char *printable = string_as_comment(text);

    print(writer, "# %s: %s\n", label, printable ?: "");
    free(printable);
}

/* Returns a cell on the heap. R would rename the second of two equal names, and that is ours. */
static char *column_title(const struct table *table, size_t column)
{
    static char title[MAX_STRING_BYTES];
    bool is_parameter = column < table->parameter_count, is_taken = false;

    for (size_t i = table->parameter_count; is_parameter && i < table->column_count; i++)
        is_taken |= strcmp(table->names[i], table->names[column]) == 0;
    if (is_parameter && session.options.format == FORMAT_EFFICIENT)
        snprintf(title, sizeof title, "P%zu", column);
    else
        snprintf(title, sizeof title, "%s%s", is_taken ? "param_" : "", table->names[column]);
    return string_as_cell(title);
}

static bool widen(uint8_t *width, const char *cell)
{
    size_t needed = strnlen(cell, MAX_WIDTH - 1) + 1;

    if (needed <= *width)
        return false;
    *width = (uint8_t)needed;
    return true;
}

bool print_measure(const struct table *table, size_t first_row, uint8_t widths[MAX_COLUMNS])
{
    size_t padded_count = table->column_count - table->ends_with_stack;
    struct text number = TEXT(NUMBER_BYTES);
    bool has_widened = false;

    if (session.options.format == FORMAT_EFFICIENT)
        return false;
    for (size_t column = 0; column < padded_count; column++) {
        char *title = column_title(table, column);
        has_widened |= widen(&widths[column], title ?: "");
        free(title);
    }
    for (size_t row = first_row; row < table->row_count; row++)
        for (size_t column = 0; column < padded_count; column++) {
            text_cut(&number, 0);
            has_widened |= widen(&widths[column], table->cell(row, column, &number));
        }
    return has_widened;
}

static void print_machine(struct writer *writer)
{
    struct utsname system = {0};
    struct tm fields = {0};
    char date[NUMBER_BYTES] = "";

    uname(&system);
    print_comment(writer, "Sysname", system.sysname);
    print_comment(writer, "Nodename", system.nodename);
    print_comment(writer, "Release", system.release);
    print_comment(writer, "Version", system.version);
    print_comment(writer, "Machine", system.machine);
    gmtime_r(&session.date, &fields);
    strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", &fields);
    print_comment(writer, "Date", date);
    print(writer, "# Rank: %d\n", session.rank);
    print(writer, session.size ? "# Size: %d\n" : "# Size: " UNKNOWN_CELL "\n", session.size);
    print(writer, "# Times: microseconds, by liblsb of hotbin " HOTBIN_VERSION "\n");
}

void print_header(struct writer *writer, const struct table *table, const uint8_t widths[MAX_COLUMNS])
{
    print_machine(writer);
    for (size_t i = 0; i < session.header_lines.count; i++)
        print(writer, "# %s\n", session.header_lines.items[i]);
    for (size_t i = 0; i < table->parameter_count && session.options.format == FORMAT_EFFICIENT; i++) {
        char label[NUMBER_BYTES];
        snprintf(label, sizeof label, "P%zu", i);
        print_comment(writer, label, table->names[i]);
    }
    for (size_t column = 0; column < table->column_count; column++) {
        char *title = column_title(table, column);
        if (title)
            print_cell(writer, title, widths[column], column + 1 == table->column_count);
        else
            writer->error = ENOMEM;
        free(title);
    }
}

void print_row(struct writer *writer, const struct table *table, const uint8_t widths[MAX_COLUMNS],
               size_t row)
{
    struct text number = TEXT(NUMBER_BYTES);

    for (size_t column = 0; column < table->column_count; column++) {
        text_cut(&number, 0);
        print_cell(writer, table->cell(row, column, &number), widths[column],
                   column + 1 == table->column_count);
    }
}

void print_footer(struct writer *writer, const struct table *table)
{
    uint64_t runtime_ns = max_u64(now_ns(CLOCK_MONOTONIC) - session.start_ns, 1);
    uint64_t thousandths_pct = (uint64_t)(100e3 * (double)session.overhead_ns / (double)runtime_ns);

    for (size_t i = 0; i < session.stacks.entries.count; i++) {
        const struct pool_entry *stack = pool_at(&session.stacks, i);
        if (stack->value)
            print(writer, "# Sampled: %" PRIu64 " %s\n", stack->value, stack->key);
    }
    if (table->lost_records)
        print(writer, "# Lost: %" PRIu64 " later records, for lack of room\n", table->lost_records);
    print(writer, "# Runtime: %llu.%06llu s (overhead: %" PRIu64 ".%03" PRIu64 " %%) %zu records\n",
          runtime_ns / NS_PER_S, runtime_ns % NS_PER_S / NS_PER_US, thousandths_pct / 1000,
          thousandths_pct % 1000, table->row_count);
}
