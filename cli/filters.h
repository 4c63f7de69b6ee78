/* The options by which every reading command narrows a profile. */
#pragma once

#include "cli/load/model.h"

/* They go last in a command's table of options. */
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

/* Fails, with the names that there are, if --region names none of the profile's. */
void check_region_filter(const struct model *model);
