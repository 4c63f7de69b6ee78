/* The blocks of the regions of hotbin.h. The rules of common/format.h hold here too, and all times are on the
 * clock of unpaused_ns. */
#pragma once

#include "common/subjects/counters/format.h"

enum { MAX_REGION_DEPTH = 256, MAX_REGION_NAME_BYTES = 255, MAX_REGIONS_OF_THREAD = 4096 };

struct region_thread_record {
    uint64_t covered_ns;    /* Inside any region, but for the one that is still open. */
    uint64_t open_since_ns; /* Of the outermost region, plus 1; 0 for none. */
    uint64_t cost_ps;       /* Of one begin and end, as measured on this thread. */
    uint64_t too_deep, without_room, cut_names;
};

struct region_record {
    uint32_t label;
    uint32_t enclosing_label;               /* At its first execution; 0 for none. */
    uint64_t count, sum_ns, min_ns, max_ns; /* Of the executions that were ended by name. */
    uint64_t inside_ns;                     /* All time inside, with recursion counted once. */
    uint64_t open_since_ns;                 /* As in the thread's record. */
    uint64_t added_count;                   /* The part of `count` that the program timed itself. */
    uint64_t unmatched_ends;
    uint64_t crossed;   /* Still open when a region around it ended. */
    uint64_t abandoned; /* Still open when its thread ended. */
    struct counts_record counts;
};

/* A region's first executions are kept exactly. Later ones are counted in bins, which are 1 ns wide at
 * first and then split each doubling into equal parts. A record is one row of either. */
enum {
    REGION_ROW_BITS = 7,
    REGION_ROW_LENGTH = 1 << REGION_ROW_BITS,
    EXACT_DURATIONS = 8 * REGION_ROW_LENGTH
};
enum { REGION_BIN_ROWS = 64 - REGION_ROW_BITS + 1, ROW_OF_DURATIONS = 1000 };

struct region_times_record {
    uint32_t label;
    uint32_t row;                       /* Of bins, or ROW_OF_DURATIONS. */
    uint64_t values[REGION_ROW_LENGTH]; /* Counts; or nanoseconds plus 1, and 0 for none. */
};

static inline uint32_t duration_bin(uint64_t ns)
{
    uint32_t shift = 63 - REGION_ROW_BITS - __builtin_clzll(ns | REGION_ROW_LENGTH);

    return (shift << REGION_ROW_BITS) + (uint32_t)(ns >> shift);
}

static inline uint32_t bin_shift(uint32_t bin)
{
    return (uint32_t)excess_u64(bin >> REGION_ROW_BITS, 1);
}

static inline uint64_t bin_first_ns(uint32_t bin)
{
    return (uint64_t)(bin - (bin_shift(bin) << REGION_ROW_BITS)) << bin_shift(bin);
}

static inline uint64_t bin_last_ns(uint32_t bin)
{
    return bin_first_ns(bin) + ((1ULL << bin_shift(bin)) - 1);
}
