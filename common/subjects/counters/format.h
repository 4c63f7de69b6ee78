/* The blocks of the events of --count. The rules of common/format.h hold here too. */
#pragma once

#include "common/format.h"

struct counts_record {
    int64_t values[MAX_COUNTED_EVENTS];
    uint64_t has_gaps; /* The counters could not be opened, or the host has closed them. */
};

/* One node's share of what was counted between the thread's samples. */
struct node_counts_record {
    uint64_t node;
    int64_t values[MAX_COUNTED_EVENTS];
};
