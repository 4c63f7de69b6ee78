/* Who is behind a row such as [kernel] or [blocked], and behind a category such as `files`. */
#pragma once

#include "cli/model/model.h"

struct leaf_cause {
    uint32_t function; /* The innermost of the program's own, or NOT_FOUND. */
    uint32_t call;     /* What that called, or NOT_FOUND. */
    bool is_fault;
    double weight;
    uint32_t node;     /* One of `function`, or 0. */
    unsigned category; /* Only from causes_by_category. */
};

typedef VECTOR(struct leaf_cause) cause_list;

/* Where the time at a node comes from. */
struct leaf_cause cause_at(const struct model *model, uint32_t node);

/* The largest first. What has no stack is not among them. */
cause_list causes_of(const struct model *model, uint32_t leaf_function);

/* The same for the seconds in the kernel and blocked that the categories count, whatever the metric, and with
 * all calls of one function together. */
cause_list causes_by_category(const struct model *model);

/* Such as "save: write" or "fill: page faults", in that many columns. */
char *describe_cause(const struct model *model, const struct leaf_cause *cause, int width);
