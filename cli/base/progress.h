/* A line of progress on stderr, if that is a terminal and the work passes a second. */
#pragma once

#include "common/basics.h"

struct progress {
    const char *activity;
    size_t files;
    uint64_t next_at_ns;
    bool is_shown;
};

struct progress progress_begin(const char *activity, size_t files);
void progress_show(struct progress *progress, size_t done);
void progress_end(const struct progress *progress);
