/* Numbers and the program's strings as R's read.table reads them, in any locale; and our warnings. */
#pragma once

#include "common/text.h"

enum { NUMBER_BYTES = 32, MAX_STRING_BYTES = 4096 };

#define UNKNOWN_CELL "NA"

void add_integer(struct text *text, int64_t number);

/* With enough digits to be read back as the same number. */
void add_real(struct text *text, double number);

/* These return a string on the heap, or NULL. What is not printable UTF-8 becomes a C escape, and
 * a string that is too long ends in "...". A cell is quoted if it needs to be. */
char *string_as_cell(const char *string);
char *string_as_comment(const char *string);

void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define WARN_ONCE(...) \
    do { \
        static bool has_warned_; \
        if (!__atomic_exchange_n(&has_warned_, true, __ATOMIC_RELAXED)) \
            warn_user(__VA_ARGS__); \
    } while (0)
