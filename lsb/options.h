/* What the LSB_* variables ask for. A bad value is reported, and the default is used instead. */
#pragma once

#include <limits.h>

#include "lsb/memory.h"

enum { MAX_COUNTERS = 2, MAX_NAME_BYTES = 200, MAX_EVENT_BYTES = 256 };

enum output_format { FORMAT_PRETTY, FORMAT_EFFICIENT, FORMAT_ACCUMULATED };

struct options {
    char name[MAX_NAME_BYTES + 1];
    char folder[PATH_MAX]; /* Absolute, unless the current folder has no name. */
    enum output_format format;
    bool wants_stacks;
    struct event_choice {
        const char *variable;
        char name[MAX_EVENT_BYTES]; /* Empty for none. */
        bool is_default;
    } events[MAX_COUNTERS];
    ARRAY(uint64_t) recording_ranks; /* Empty for all. */
};

/* Only one rank of a job need be the one that complains. */
void options_read(struct options *options, const char *name, bool complains);
bool options_select_rank(const struct options *options, int rank);
