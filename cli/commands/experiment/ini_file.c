#include "cli/commands/experiment/ini_file.h"

#include <errno.h>
#include <ini.h>
#include <stdarg.h>
#include <string.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "common/text.h"

enum { MAX_FILE_BYTES = 256 * KIB, MAX_LINE_BYTES = 8 * KIB, MAX_SECTION_BYTES = 48, INIH_SPARE_BYTES = 3 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
    struct ini_file *file;
    const char *rest, *end;
    struct ini_entry place; /* Where the current line began. */
    const char *value;      /* Of that line. */
    int lines_read;
    bool awaits_entry, is_after_heading;
};

void fail_at(const struct ini_entry *entry, const char *format, ...)
{
    char message[4 * KIB];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail("%s:%d: %s", entry->path, entry->line, message);
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

/* Text that was pasted from a web page has these, and only between quotes can they be meant. */
static void replace_no_break_spaces(char *line)
{
    for (; *line && !strchr("'\"", *line); line++)
        if (starts_with(line, NO_BREAK_SPACE))
            line[0] = line[1] = ' ';
}

static char *take_line(struct reader *reader)
{
    size_t length = strcspn(reader->rest, "\r\n");
    SCOPED char *line = copy_bytes_as_string(reader->rest, length);

    reader->lines_read++;
    reader->rest += length;
    if (!*reader->rest && reader->rest < reader->end)
        fail_at(&(struct ini_entry){reader->file->path, reader->lines_read},
                "this is UTF-16, or not text at all. Save the file as UTF-8.");
    reader->rest += starts_with(reader->rest, "\r\n") ? 2 : *reader->rest != '\0';
    replace_no_break_spaces(line);
    return copy_string(trim(line));
}

static bool is_blank(const char *line)
{
    return !*line || strchr(";#", *line);
}

static char *take_joined_lines(struct reader *reader)
{
    const size_t limit = MAX_LINE_BYTES;
    char *line = take_line(reader);

    reader->place.line = reader->lines_read;
    if (is_blank(line))
        *line = '\0';
    while (ends_with(line, "\\") && strlen(line) <= limit) {
        SCOPED char *more = take_line(reader);
        line[strlen(line) - 1] = '\0';
        append_string(&line, "%s", more);
    }
    if (strlen(line) > limit)
        fail_at(&reader->place, "this line is longer than %zu bytes. Put a long command into a script.",
                limit);
    return line;
}

/* inih would cut a long name short, and skip what follows the bracket. */
static void check_heading(const struct reader *reader, const char *line)
{
    size_t length = strcspn(line + 1, "]");
    const char *rest = line[length + 1] ? line + length + 2 : NULL;

    if (!rest || !is_blank(rest + strspn(rest, " \t")))
        fail_at(&reader->place, "a heading is [NAME], on a line of its own.");
    if (length > MAX_SECTION_BYTES)
        fail_at(&reader->place, "this name is longer than %d bytes. Shorten it.", MAX_SECTION_BYTES);
}

static char *feed_line(char *buffer, int bytes, void *context)
{
    struct reader *reader = context;

    /* inih tells of a section only with its keys, so each heading is given a blank one. */
    if (reader->is_after_heading)
        return strcpy(buffer, "=");
    if (reader->awaits_entry)
        fail_at(&reader->place,
                "expected KEY = VALUE, [NAME] or a comment. To go on with a value on the next "
                "line, end its line with \\.");
    if (reader->rest == reader->end)
        return NULL;
    SCOPED char *line = take_joined_lines(reader);
    reader->awaits_entry = !is_blank(line);
    reader->is_after_heading = *line == '[';
    if (reader->is_after_heading)
        check_heading(reader, line);
    /* inih gets no values: it would cut them at a ; even between quotes, and most builds at 200 bytes. */
    size_t length = strcspn(line, reader->is_after_heading ? "]" : "=:");
    length += line[length] != '\0';
    reader->value = intern(&reader->file->strings, line + length);
    snprintf(buffer, bytes - INIH_SPARE_BYTES, "%.*s", (int)length, line);
    return buffer;
}

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    struct reader *reader = context;
    struct ini_entry entry = reader->place;
    SCOPED char *text = copy_string(reader->is_after_heading ? section : reader->value);

    (void)value;
    entry.key = reader->is_after_heading ? NULL : intern(&reader->file->strings, key);
    entry.value = intern(&reader->file->strings, trim(text));
    PUSH(reader->file->entries, entry);
    reader->awaits_entry = reader->is_after_heading = false;
    return true;
}

struct ini_file ini_file_read(const char *path)
{
    struct file_content content;
    int error = read_file(path, MAX_FILE_BYTES, &content);

    if (error == EFBIG)
        fail("%s is larger than %zu KiB. Name an experiment's INI file.", path, MAX_FILE_BYTES / KIB);
    if (error)
        fail("cannot read %s: %s. Name an experiment's INI file.", path,
             error == EINVAL ? "it is not a regular file" : strerror(error));

    struct ini_file file = {path, content.bytes};
    struct reader reader = {&file, content.bytes, content.bytes + content.count, {path}};
    if (starts_with(reader.rest, BYTE_ORDER_MARK))
        reader.rest += strlen(BYTE_ORDER_MARK);
    if (ini_parse_stream(feed_line, &reader, take_entry, &reader) != 0)
        fail("cannot read %s as an INI file. Name an experiment's INI file.", path);
    return file;
}
