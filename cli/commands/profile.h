/* How a command finds, narrows and opens a profile, and what it says when it cannot. */
#pragma once

#include <stdio.h>

#include "cli/model/model.h"

/* The options that narrow a profile. They go last in a command's table of options. */
#define FILTER_OPTIONS \
    {"rank", "N", "only this MPI rank"}, {"pid", "PID", "only this process"}, \
        {"thread", "TID", "only this thread"}, \
        {"region", "NAME", "only the samples inside this region of hotbin.h"}, \
        {"no-inline", NULL, "count inlined code for the function that it was inlined into"}, \
    { \
        "symbols", "DIR", "also look here for binaries and debug files" \
    }

/* `values` starts at the first of them. */
struct load_options read_filters(const char *const *values, enum detail detail);

/* The operand, or else the newest profile here. Fails if that is no profile. */
char *choose_profile(const char *operand);

/* Loads the chosen profile. Fails if nothing in it can be read, or passes the filters. */
struct model *load_profile(const char *operand, const struct load_options *options);

/* The first screen of a folder, as `run` ends with it. It also keeps the names. */
void print_first_screen(const char *folder, FILE *stream);
