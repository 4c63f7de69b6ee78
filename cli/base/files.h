/* Reading, writing and listing files, which may be anything. */
#pragma once

#include <time.h>

#include "cli/base/memory.h"

struct file_content {
    char *bytes; /* On the heap, with a zero byte behind them. */
    size_t count;
};

/* Refuses pipes and devices, which could block. Returns a descriptor, or -1 with errno set. */
int open_regular_file(const char *path);

/* Reads up to `limit` bytes from the start. Returns 0 or an errno value. */
int read_descriptor(int fd, size_t limit, struct file_content *content);

/* A whole regular file. Returns 0 or an errno value, which is EFBIG over the limit; then there are no bytes.
 */
int read_file(const char *path, size_t limit, struct file_content *content);

/* The whole file, or NULL if it is unreadable or over the limit. */
char *read_text_file(const char *path, size_t limit);

/* The file appears whole or not at all. Returns 0 or an errno value. */
int replace_file(const char *path, const struct file_content *parts, size_t part_count);

/* The folder's files with that ending, in the order of their names, numbers counting as numbers. */
string_list list_files(const char *folder, const char *suffix);

/* The path of `name` in the folder of `path`. */
char *sibling_path(const char *path, const char *name);

bool is_folder(const char *path);

/* Ours within the user's cache. It may not exist yet; NULL if there is no home. */
char *cache_folder(void);

static inline uint64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

const char *this_host(void);
