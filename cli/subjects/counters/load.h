/* The events of --count: which they are, and their sums. */
#pragma once

#include "common/format.h"

struct model;
struct process;
struct block;

struct counted_events {
    const char *list; /* As the first file has it; NULL without --count. */
    uint32_t count;
    const char *names[MAX_COUNTED_EVENTS];
    uint32_t unavailable; /* A bit for each that some process could not count. */
    bool has_values;      /* Some event could be counted. */
    bool are_scaled;
    struct counts_record total;
};

/* Damaged files must not overflow the sums, so they wrap. */
void counts_add(struct counts_record *sum, const struct counts_record *more);

/* Takes a process's BLOCK_COUNTED_EVENTS. */
void counts_name_events(struct model *model, struct process *process, const struct block *block);

/* Sums the threads, and gives [unsampled] what no sample has claimed. */
void counts_finish(struct model *model);
