#include "lsb/print.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/clock.h"

/* A longer cell pushes the rest of its row along. */
enum { MAX_WIDTH = 40 };

#define PRINT(writer, ...) print_all((writer), (const char *const[]){__VA_ARGS__, NULL})

static void print_all(struct writer *writer, const char *const *strings)
{
    for (; *strings; strings++)
        writer_add(writer, *strings, strlen(*strings));
}

static void print_number(struct writer *writer, const char *before, uint64_t number, const char *after)
{
    struct text digits = TEXT(NUMBER_BYTES);

    text_add_number(&digits, number);
    PRINT(writer, before, digits.chars, after);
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

    PRINT(writer, "# ", label, ": ", printable ?: "", "\n");
    free(printable);
}

/* Returns a cell on the heap. R would rename the second of two equal names, and that is ours. */
static char *column_title(const struct table *table, size_t column)
{
    static char buffer[MAX_STRING_BYTES];
    struct text title = text_over(buffer, sizeof buffer);

    if (column < table->parameter_count && session.options.format == FORMAT_EFFICIENT) {
        TEXT_ADD(&title, "P");
        text_add_number(&title, column);
        return strdup(title.chars);
    }
    for (size_t i = table->parameter_count; column < table->parameter_count && i < table->column_count; i++)
        if (strcmp(table->names[i], table->names[column]) == 0)
            TEXT_ADD(&title, "param_");
    TEXT_ADD(&title, table->names[column]);
    return string_as_cell(title.chars);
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
    print_number(writer, "# Rank: ", session.rank, "\n");
    if (session.size)
        print_number(writer, "# Size: ", session.size, "\n");
    else
        print_comment(writer, "Size", UNKNOWN_CELL);
    print_comment(writer, "Times", "microseconds, by liblsb of hotbin " HOTBIN_VERSION);
}

void print_header(struct writer *writer, const struct table *table, const uint8_t widths[MAX_COLUMNS])
{
    print_machine(writer);
    for (size_t i = 0; i < session.header_lines.count; i++)
        PRINT(writer, "# ", session.header_lines.items[i], "\n");
    for (size_t i = 0; i < table->parameter_count && session.options.format == FORMAT_EFFICIENT; i++) {
        struct text label = TEXT(NUMBER_BYTES);
        TEXT_ADD(&label, "P");
        text_add_number(&label, i);
        print_comment(writer, label.chars, table->names[i]);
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
    struct text line = TEXT(4 * NUMBER_BYTES);

    for (size_t i = 0; i < session.stacks.entries.count; i++) {
        const struct pool_entry *stack = pool_at(&session.stacks, i);
        if (!stack->value)
            continue;
        print_number(writer, "# Sampled: ", stack->value, " ");
        PRINT(writer, stack->key, "\n");
    }
    if (table->lost_records)
        print_number(writer, "# Lost: ", table->lost_records, " later records, for lack of room\n");
    TEXT_ADD(&line, "# Runtime: ");
    text_add_thousandths(&line, runtime_ns / NS_PER_MS);
    for (uint64_t unit_ns = 100 * NS_PER_US; unit_ns >= NS_PER_US; unit_ns /= 10)
        text_add_number(&line, runtime_ns / unit_ns % 10);
    TEXT_ADD(&line, " s (overhead: ");
    text_add_thousandths(&line, (uint64_t)(100e3 * (double)session.overhead_ns / (double)runtime_ns));
    TEXT_ADD(&line, " %) ");
    print_number(writer, line.chars, table->row_count, " records\n");
}
