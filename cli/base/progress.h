/* A line of progress on stderr. */
#pragma once

#include "common/basics.h"

/* Counts files, if stderr is a terminal and the work passes a second. */
struct progress {
    const char *activity;
    size_t files;
    uint64_t next_at_ns;
    bool is_shown;
};

struct progress progress_begin(const char *activity, size_t files);
void progress_show(struct progress *progress, size_t done);
void progress_end(const struct progress *progress);

/* Redraws a bar for long work; stderr must be a terminal. `left_ns` is 0 if it is not known. */
void progress_bar_show(size_t done, size_t total, uint64_t left_ns, const char *label);
void progress_bar_clear(void);
