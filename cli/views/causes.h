/* Who is behind a row such as [kernel] or [blocked]. */
#pragma once

#include "cli/model/model.h"

struct cause {
    uint32_t function; /* The innermost that is not system code, or NOT_FOUND. */
    uint32_t call;     /* The system code that it called, or [page fault]; or NOT_FOUND. */
    double weight;
};

typedef VECTOR(struct cause) cause_list;

/* The largest first. What has no stack is not among them. */
cause_list causes_of(const struct model *model, uint32_t leaf_function);

/* Such as "save: write" or "fill: page faults", in that many columns. */
char *describe_cause(const struct model *model, const struct cause *cause, int width);
