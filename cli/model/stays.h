/* The time in the kernel and off the CPU, summed by where the program asked for it. */
#pragma once

#include "cli/model/model.h"
#include "cli/symbols/source_line.h"

struct stay_sum {
    enum leaf leaf;
    enum wait_kind kind;
    uint32_t function; /* The program's own; NOT_FOUND if the stack has none. */
    struct source_line source;
    uint32_t call; /* What that function called; NOT_FOUND for its own page fault. */
    double seconds;
    double most_s; /* Of one thread. */
    uint32_t last_thread;
    double last_thread_s;
};

typedef VECTOR(struct stay_sum) stay_sums;
typedef bool stay_filter(const struct model *model, const struct stay *stay, const void *argument);

/* Largest first. */
stay_sums sum_stays(const struct model *model, stay_filter *admits, const void *argument);

/* As the views have it. */
const char *wait_kind_name(enum wait_kind kind);
