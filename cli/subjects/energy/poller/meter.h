/* Turns a counter that wraps, and that may fail or be reset, into a sum that only grows. */
#pragma once

#include "common/subjects/energy/format.h"

struct meter {
    uint64_t range_uj; /* Where the counter wraps; 0 if that is hidden or unknown. */
    bool has_begun;
    uint64_t last_uj, last_at_ns;
    uint64_t largest_step_uj;
    struct energy_value sum;
};

/* `counter_uj` may be ENERGY_NOT_READ. */
struct energy_value meter_advance(struct meter *meter, uint64_t counter_uj, uint64_t at_ns);
