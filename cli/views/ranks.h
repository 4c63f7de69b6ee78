/* How each function's self time differs between ranks. */
#pragma once

#include "cli/load/model.h"

/* A rank that never ran the function counts with 0. */
struct spread {
    double min, mean, max;
    int32_t max_rank;
    uint32_t ranks;
};

/* One for each function. */
struct spread *spread_over_ranks(const struct model *model);
