/* CSV by RFC 4180, and JSON as an array with one object per row. Both are always valid UTF-8. */
#include <inttypes.h>
#include <string.h>

#include "cli/output/text/render.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Nine decimals hold a nanosecond, and no reader has to know exponents. */
static void print_number(struct cell cell, FILE *stream)
{
    char digits[400];

    if (cell.kind == CELL_INTEGER) {
        fprintf(stream, "%" PRIu64, cell.integer);
        return;
    }
    int length = snprintf(digits, sizeof digits, "%.9f", cell.real);
    while (digits[length - 1] == '0')
        length--;
    fwrite(digits, 1, length - (digits[length - 1] == '.'), stream);
}

/* Prints one character, and returns how many bytes it took. */
static size_t print_character(const char *text, FILE *stream)
{
    size_t bytes = utf8_length(text);

    fwrite(bytes ? text : REPLACEMENT_CHARACTER, 1, bytes ? bytes : strlen(REPLACEMENT_CHARACTER), stream);
    return bytes ? bytes : 1;
}

char *valid_utf8(const char *text)
{
    char *valid = allocate(strlen(text) + 1, strlen(REPLACEMENT_CHARACTER)), *end = valid;

    for (size_t bytes; *text; text += bytes ? bytes : 1) {
        bytes = utf8_length(text);
        end = bytes ? mempcpy(end, text, bytes) : stpcpy(end, REPLACEMENT_CHARACTER);
    }
    return valid;
}

/* Spreadsheets may trim white space before they look for a formula. */
static bool could_be_formula(const char *text)
{
    char first = text[strspn(text, " \t\r\n")];

    return *text == '\t' || *text == '\r' || (first && strchr("=+-@", first));
}

static void print_csv_text(const char *text, FILE *stream)
{
    /* Some spreadsheets also split at semicolons and tabs, which would start a cell past the guard. */
    bool needs_quotes = strpbrk(text, ",\"\r\n;\t");

    fputs(needs_quotes ? "\"" : "", stream);
    if (could_be_formula(text))
        fputc('\'', stream);
    while (*text) {
        if (*text == '"')
            fputc('"', stream);
        bool is_control = (unsigned char)*text < ' ' && !strchr("\t\r\n", *text);
        text += print_character(is_control ? "?" : text, stream);
    }
    fputs(needs_quotes ? "\"" : "", stream);
}

static void print_csv_cell(struct cell cell, bool is_last, FILE *stream)
{
    if (cell.kind == CELL_TEXT)
        print_csv_text(cell.text, stream);
    else if (cell.kind != CELL_EMPTY)
        print_number(cell, stream);
    fputc(is_last ? '\n' : ',', stream);
}

void render_csv(const struct table *table, FILE *stream)
{
    size_t columns = table->columns.count;

    for (size_t i = 0; i < columns; i++)
        print_csv_cell(text_cell(table->columns.items[i].name), i + 1 == columns, stream);
    for (size_t row = 0; row < table_rows(table); row++)
        for (size_t i = 0; i < columns; i++)
            print_csv_cell(table_row(table, row)[i], i + 1 == columns, stream);
}

void write_json_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        /* Without '<', nothing can end a script element or open a comment in it. */
        if ((unsigned char)*text < ' ' || *text == '<' || *text == '\x7f')
            fprintf(stream, "\\u%04x", *text++);
        else
            text += print_character(text, stream);
    }
    fputc('"', stream);
}

void render_json(const struct table *table, FILE *stream)
{
    fputc('[', stream);
    for (size_t row = 0; row < table_rows(table); row++) {
        fputs(row ? ",\n  {" : "\n  {", stream);
        for (size_t i = 0; i < table->columns.count; i++) {
            struct cell cell = table_row(table, row)[i];
            fputs(i ? ", " : "", stream);
            write_json_string(stream, table->columns.items[i].name);
            fputs(": ", stream);
            if (cell.kind == CELL_TEXT)
                write_json_string(stream, cell.text);
            else if (cell.kind == CELL_EMPTY)
                fputs("null", stream);
            else
                print_number(cell, stream);
        }
        fputc('}', stream);
    }
    fputs("\n]\n", stream);
}
