#include "lsb/print.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/clock.h"

/* A longer cell pushes the rest of its row along. */
enum { MAX_WIDTH = 40 };

#define PRINT(printer, ...) print_all((printer), (const char *const[]){__VA_ARGS__, NULL})

void print_flush(struct printer *printer)
{
    uint64_t start = printer->offset - printer->buffered_bytes;
    struct rlimit limit;

    /* To write past the limit would kill the program with SIGXFSZ. */
    if (!printer->error && getrlimit(RLIMIT_FSIZE, &limit) == 0 && printer->offset > limit.rlim_cur)
        printer->error = EFBIG;
    for (size_t done = 0; done < printer->buffered_bytes && !printer->error;) {
        ssize_t count = pwrite(printer->fd, printer->buffer + done, printer->buffered_bytes - done,
                               (off_t)(start + done));
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            printer->error = count ? errno : ENOSPC;
    }
    printer->buffered_bytes = 0;
}

/* No piece is as long as the buffer. */
static char *make_room(struct printer *printer, size_t bytes)
{
    if (printer->buffered_bytes + bytes > sizeof printer->buffer)
        print_flush(printer);
    printer->offset += bytes;
    printer->buffered_bytes += bytes;
    return printer->buffer + printer->buffered_bytes - bytes;
}

static void print_all(struct printer *printer, const char *const *strings)
{
    for (; *strings; strings++)
        memcpy(make_room(printer, strlen(*strings)), *strings, strlen(*strings));
}

static void print_number(struct printer *printer, const char *before, uint64_t number, const char *after)
{
    struct text digits = TEXT(NUMBER_BYTES);

    text_add_number(&digits, number);
    PRINT(printer, before, digits.chars, after);
}

static void print_cell(struct printer *printer, const char *cell, size_t width, bool is_last)
{
    size_t length = strlen(cell), padding = excess_u64(width, length);
    char *room = make_room(printer, padding + length + 1);

    memset(room, ' ', padding);
    *(char *)mempcpy(room + padding, cell, length) = is_last ? '\n' : ' ';
}

static void print_comment(struct printer *printer, const char *label, const char *text)
{
    char *printable = string_as_comment(text);

    PRINT(printer, "# ", label, ": ", printable ?: "", "\n");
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

static void print_machine(struct printer *printer)
{
    struct utsname system = {0};
    struct tm fields = {0};
    char date[NUMBER_BYTES] = "";

    uname(&system);
    print_comment(printer, "Sysname", system.sysname);
    print_comment(printer, "Nodename", system.nodename);
    print_comment(printer, "Release", system.release);
    print_comment(printer, "Version", system.version);
    print_comment(printer, "Machine", system.machine);
    gmtime_r(&session.date, &fields);
    strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", &fields);
    print_comment(printer, "Date", date);
    print_number(printer, "# Rank: ", session.rank, "\n");
    if (session.size)
        print_number(printer, "# Size: ", session.size, "\n");
    else
        print_comment(printer, "Size", UNKNOWN_CELL);
    print_comment(printer, "Times", "microseconds, by liblsb of hotbin " HOTBIN_VERSION);
}

void print_header(struct printer *printer, const struct table *table, const uint8_t widths[MAX_COLUMNS])
{
    print_machine(printer);
    for (size_t i = 0; i < session.header_lines.count; i++)
        PRINT(printer, "# ", session.header_lines.items[i], "\n");
    for (size_t i = 0; i < table->parameter_count && session.options.format == FORMAT_EFFICIENT; i++) {
        struct text label = TEXT(NUMBER_BYTES);
        TEXT_ADD(&label, "P");
        text_add_number(&label, i);
        print_comment(printer, label.chars, table->names[i]);
    }
    for (size_t column = 0; column < table->column_count; column++) {
        char *title = column_title(table, column);
        if (title)
            print_cell(printer, title, widths[column], column + 1 == table->column_count);
        else
            printer->error = ENOMEM;
        free(title);
    }
}

void print_row(struct printer *printer, const struct table *table, const uint8_t widths[MAX_COLUMNS],
               size_t row)
{
    struct text number = TEXT(NUMBER_BYTES);

    for (size_t column = 0; column < table->column_count; column++) {
        text_cut(&number, 0);
        print_cell(printer, table->cell(row, column, &number), widths[column],
                   column + 1 == table->column_count);
    }
}

void print_footer(struct printer *printer, const struct table *table)
{
    uint64_t runtime_ns = max_u64(now_ns(CLOCK_MONOTONIC) - session.start_ns, 1);
    struct text line = TEXT(4 * NUMBER_BYTES);

    for (size_t i = 0; i < session.stacks.entries.count; i++) {
        const struct pool_entry *stack = pool_at(&session.stacks, i);
        if (!stack->value)
            continue;
        print_number(printer, "# Sampled: ", stack->value, " ");
        PRINT(printer, stack->key, "\n");
    }
    if (table->lost_records)
        print_number(printer, "# Lost: ", table->lost_records, " later records, for lack of room\n");
    TEXT_ADD(&line, "# Runtime: ");
    add_thousandths(&line, runtime_ns / NS_PER_MS);
    for (uint64_t unit_ns = 100 * NS_PER_US; unit_ns >= NS_PER_US; unit_ns /= 10)
        text_add_number(&line, runtime_ns / unit_ns % 10);
    TEXT_ADD(&line, " s (overhead: ");
    add_thousandths(&line, (uint64_t)(100e3 * (double)session.overhead_ns / (double)runtime_ns));
    TEXT_ADD(&line, " %) ");
    print_number(printer, line.chars, table->row_count, " records\n");
}
