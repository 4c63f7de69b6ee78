#include "cli/base/fail.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/terminal.h"

static void print_message(const char *format, va_list arguments)
{
    char message[8 * KIB];

    vsnprintf(message, sizeof message, format, arguments);
    make_safe(message);
    /* In one write, since many ranks may say the same at once. */
    fprintf(stderr, "hotbin: %s\n", message);
}

void warn_user(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(failure_status);
}

pid_t fork_or_fail(void)
{
    pid_t child = fork();

    if (child < 0)
        fail("cannot start a process: %s. Check 'ulimit -u'.", strerror(errno));
    return child;
}

enum { MAX_WORD_BYTES = 128 };

static unsigned edit_distance(const char *a, const char *b)
{
    size_t length = strnlen(b, MAX_WORD_BYTES);
    unsigned row[MAX_WORD_BYTES + 1];

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < MAX_WORD_BYTES; i++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            unsigned replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = min_u64(replaced, min_u64(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    unsigned distance = edit_distance(suggestion->typed, candidate);

    if (distance > min_u64(3, (strlen(candidate) + 1) / 2) ||
        (suggestion->best && distance >= suggestion->distance))
        return;
    free(suggestion->best);
    suggestion->best = copy_string(candidate);
    suggestion->distance = distance;
}

char *suggestion_sentence(const struct suggestion *suggestion, const char *prefix)
{
    return suggestion->best ? format_string(" Did you mean '%s%s'?", prefix, suggestion->best)
                            : copy_string("");
}

static const char *const *row_at(struct named_rows rows, size_t index)
{
    return (const void *)((const char *)rows.first + index * rows.row_bytes);
}

char *list_row_names(struct named_rows rows)
{
    char *names = NULL;

    for (size_t i = 0; i < rows.count; i++)
        append_item(&names, ", ", *row_at(rows, i));
    return names;
}

const void *find_named_row(struct named_rows rows, const char *kind, const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < rows.count; i++)
        if (strcasecmp(name, *row_at(rows, i)) == 0)
            return row_at(rows, i);
    for (size_t i = 0; i < rows.count; i++)
        suggestion_consider(&suggestion, *row_at(rows, i));
    fail("there is no %s '%s'.%s The %ss are %s.", kind, name, suggestion_sentence(&suggestion, ""), kind,
         list_row_names(rows));
}
