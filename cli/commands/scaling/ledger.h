/* Where all the time of one run's workers went: their number times the wall time. */
#pragma once

#include <math.h>

#include "cli/commands/scaling/workers.h"

enum cause {
    CAUSE_SERIAL,
    CAUSE_REPLICATED, /* Only a comparison tells it from other work. */
    CAUSE_WORK,
    CAUSE_IMBALANCE,
    CAUSE_COMMUNICATION,
    CAUSE_LOCKS,
    CAUSE_STARTUP,
    CAUSE_NO_CPU,
    CAUSE_BLOCKED,
    CAUSE_COUNT
};

/* Seconds are summed over the workers. */
struct entry {
    uint32_t node;
    const char *leaf; /* For time that has no node: the name of its row below `node`. */
    double time_s[CAUSE_COUNT];
    double sampled_s; /* What samples gave for it; 0 if its time comes from clocks. */
    double leading_s; /* The leaders' part. */
    double alone_s;   /* One thread's time, while the others of its rank had nothing to do. */
    bool is_blocked;  /* It has the waits that its node caused, and none of its samples. */
};

struct ledger {
    const struct model *model;
    const struct workers *workers;
    VECTOR(struct entry) entries; /* They start with one for each of the model's nodes. */
    struct string_pool strings;
    bool *is_led;             /* By node: a leader has been in it. */
    uint32_t uneven_function; /* The one whose work differs most between workers, or NOT_FOUND. */
    double uneven_s;          /* Its longest worker's time over the mean. */
    double helpers_cpu_s, cpu_s, queue_s;
    double queued_waits_s; /* The part of the last in which ranks were waiting for others anyway, */
    double excused_s;      /* and what serial code takes from [no CPU], less what it adds. */
};

static inline double entry_time_s(const struct entry *entry)
{
    double sum = 0;

    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        sum += entry->time_s[cause];
    return sum;
}

/* Returns how much of what is wanted could be taken. */
static inline double take(double *from_s, double wanted_s)
{
    double taken_s = fmax(fmin(*from_s, wanted_s), 0);

    *from_s -= taken_s;
    return taken_s;
}

static inline enum role role_of(const struct ledger *ledger, const struct charge *charge)
{
    if (charge->thread != NOT_FOUND)
        return ledger->workers->roles[charge->thread];
    bool is_rank = ledger->model->processes.items[charge->process].record.rank != NO_RANK;
    return is_rank == ledger->workers->is_job ? ROLE_LEADER : ROLE_HELPER;
}

static inline const struct function *node_function(const struct model *model, uint32_t node)
{
    return &model->functions.items[model->nodes.items[node].function];
}
