/* Errors. Each says what failed, why, and what to do. */
#pragma once

#include <sys/types.h>

#include "cli/base/memory.h"

/* `run` keeps the low statuses for the program, as env does. */
enum { STATUS_RUN_FAILED = 125, STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127 };

void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

pid_t fork_or_fail(void);

/* Finds the known word that a misspelt one is closest to. */
struct suggestion {
    const char *typed;
    char *best; /* On the heap; NULL if none is close. */
    unsigned distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* " Did you mean 'PREFIXbest'?", or nothing. */
char *suggestion_sentence(const struct suggestion *suggestion, const char *prefix);

/* A table whose rows are structs that begin with their name. */
struct named_rows {
    const void *first;
    size_t count, row_bytes;
};

#define NAMED_ROWS(array) ((struct named_rows){(array), COUNT_OF(array), sizeof *(array)})
#define NAMED_ITEMS(vector) ((struct named_rows){(vector).items, (vector).count, sizeof *(vector).items})

/* Such as "text, csv, json". */
char *list_row_names(struct named_rows rows);

/* In any letter case. Fails with a suggestion and all the names; `kind` is what a row is, such as "view". */
const void *find_named_row(struct named_rows rows, const char *kind, const char *name);
