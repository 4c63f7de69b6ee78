/* The results file: its schema, its locks, and SQL whose values are a table's cells. */
#pragma once

#include <sqlite3.h>

#include "cli/views/table.h"

struct database {
    sqlite3 *handle;
    const char *path;
    int owner_fd; /* Holds the lock against a second experiment; -1 when only reading. */
};

bool is_sqlite_file(const char *path);

/* Each of these fails on a file that holds something else, or a newer schema. */
struct database database_open_to_read(const char *path);

/* Makes the file if need be. Fails if another experiment is using it. */
struct database database_open_to_write(const char *path);

/* A copy in memory, which is empty if there is no such file. */
struct database database_open_copy(const char *path);

void database_close(struct database *database);

/* Beside SQLite's own, SQL here has the aggregates median, median_low and median_high, the last two being
 * the ends of its 95% interval. The columns are named, and all of type COLUMN_TEXT. */
struct table database_query(const struct database *database, const char *sql, const struct cell *values,
                            size_t count);

/* Returns the id of the row that was inserted last. */
int64_t database_execute(const struct database *database, const char *sql, const struct cell *values,
                         size_t count);

#define WITH_VALUES(function, database, sql, ...) \
    function((database), (sql), (const struct cell[]){empty_cell, __VA_ARGS__} + 1, \
             sizeof((const struct cell[]){empty_cell, __VA_ARGS__}) / sizeof(struct cell) - 1)
#define QUERY(...) WITH_VALUES(database_query, __VA_ARGS__, )
#define EXECUTE(...) WITH_VALUES(database_execute, __VA_ARGS__, )
