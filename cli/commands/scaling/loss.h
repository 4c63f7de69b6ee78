/* A part's loss, and how far chance could have moved it. A part is an array with one amount for each run. */
#pragma once

#include "cli/commands/scaling/study.h"

struct amount {
    double time_s;
    double sampled_s; /* The part of it that rests on samples, */
    double variance;  /* and that times the weight of each. */
};

struct loss {
    double base_s, target_s; /* The means of their runs. */
    double loss_s;
    double noise_s; /* NAN if it is timed, and there are no repeats. */
};

/* That many empty parts, one after the other. */
struct amount *new_parts(const struct study *study, size_t count);

static inline struct amount *part_at(const struct study *study, struct amount *parts, size_t index)
{
    return parts + index * study->runs.count;
}

void add_booking(struct amount *part, const struct booking *booking);

/* Turns parts with each node's own time into parts with its callees' too. */
void add_up_tree(const struct study *study, struct amount *parts);

double mean_time_s(const struct amount *part, const struct point *point);
struct loss loss_of(const struct study *study, const struct amount *part);

/* "loss", "gain" or "noise". */
const char *verdict_of(struct loss loss);
bool is_noise(struct loss loss);
