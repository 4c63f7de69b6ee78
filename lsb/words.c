#include "lsb/words.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void add_integer(struct text *text, int64_t number)
{
    if (number < 0)
        TEXT_ADD(text, "-");
    text_add_number(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void add_real(struct text *text, double number)
{
    char digits[NUMBER_BYTES];

    if (!isfinite(number)) {
        TEXT_ADD(text, isnan(number) ? "NaN" : number < 0 ? "-Inf" : "Inf");
        return;
    }
    /* glibc answers this with a static object, so it cannot fail. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), programs = uselocale(plain);
    snprintf(digits, sizeof digits, "%.15g", number);
    if (strtod(digits, NULL) != number)
        snprintf(digits, sizeof digits, "%.17g", number);
    uselocale(programs);
    freelocale(plain);
    TEXT_ADD(text, digits);
}

/* The length of the printable UTF-8 character here, or 0. */
static size_t printable_bytes(const char *string)
{
    uint32_t code;
    size_t length = decode_utf8(string, &code);

    return code >= ' ' && (code < 0x7f || code >= 0xa0) ? length : 0;
}

static char *escape(const char *string, const char *quote)
{
    size_t capacity = 4 * strnlen(string, MAX_STRING_BYTES) + sizeof "\"...\"" + 4, done = 0;
    char *escaped = malloc(capacity);

    if (!escaped)
        return NULL;
    struct text text = text_over(escaped, capacity);
    TEXT_ADD(&text, quote);
    while (string[done] && done < MAX_STRING_BYTES) {
        const unsigned char *here = (const unsigned char *)string + done;
        size_t length = printable_bytes(string + done);
        if (*quote && (*here == '"' || *here == '\\'))
            TEXT_ADD(&text, "\\");
        if (length) {
            text_add_bytes(&text, string + done, length);
        } else if (*here == '\n' || *here == '\t') {
            TEXT_ADD(&text, *here == '\n' ? "\\n" : "\\t");
        } else {
            TEXT_ADD(&text, *here < 0x10 ? "\\x0" : "\\x");
            text_add_hex(&text, *here);
        }
        done += max_u64(length, 1);
    }
    TEXT_ADD(&text, string[done] ? "..." : "", quote);
    return escaped;
}

char *string_as_cell(const char *string)
{
    bool is_bare = *string && strcmp(string, UNKNOWN_CELL) != 0;

    for (const unsigned char *c = (const unsigned char *)string; *c && is_bare; c++)
        is_bare = *c > ' ' && *c < 0x7f && *c != '"' && *c != '\'' && *c != '#' && *c != '\\';
    return escape(string, is_bare ? "" : "\"");
}

char *string_as_comment(const char *string)
{
    return escape(string, "");
}

void warn_user(const char *format, ...)
{
    int saved_errno = errno;
    char message[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char *printable = string_as_comment(message);
    dprintf(STDERR_FILENO, "liblsb: %s\n", printable ? printable : "memory has run out.");
    free(printable);
    errno = saved_errno;
}
