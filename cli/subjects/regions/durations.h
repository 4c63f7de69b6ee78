/* How long a region's executions took: each value while there are few, and else the file's bins. */
#pragma once

#include "cli/base/memory.h"
#include "common/subjects/regions/format.h"

struct durations {
    uint64_t count;
    VECTOR(uint64_t) exact_ns;
    bool is_binned; /* Then `exact_ns` is empty, once finished. */
    uint64_t *bins[REGION_BIN_ROWS];
};

void durations_add(struct durations *durations, const struct region_times_record *record);
void durations_finish(struct durations *durations);
void durations_free(struct durations *durations);

struct duration_range {
    uint64_t first_ns, last_ns;
};

/* Where the value of that rank lies, counting from 1 to `count`. */
struct duration_range duration_at(const struct durations *durations, uint64_t rank);

/* Calls `visit` by rising duration, with each value or each bin that is not empty. */
void durations_visit(const struct durations *durations, void (*visit)(uint32_t bin, uint64_t count, void *),
                     void *context);
