/* Errors. Each says what failed, why, and what to do. */
#pragma once

/* `run` keeps the low statuses for the program, as env does. */
enum { STATUS_RUN_FAILED = 125, STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127 };

/* What `fail` exits with. */
extern int failure_status;

void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Finds the known word that a misspelt one is closest to. */
struct suggestion {
    const char *typed;
    char *best; /* On the heap; NULL if none is close. */
    unsigned distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* " Did you mean 'PREFIXbest'?", or nothing. */
char *suggestion_sentence(const struct suggestion *suggestion, const char *prefix);
