/* What hotbin cost a run. The library times its own work; what it cannot see, the kernel's part of each
 * sample and the wrappers, is a count times a cost. */
#pragma once

#include "cli/base/keys.h"
#include "cli/model/model.h"

/* 0 where a cost is not known. */
struct costs {
    uint64_t papi_signal_ns, timer_signal_ns, wall_signal_ns;
    uint64_t clock_read_ns, mpi_wrapper_ns;
    uint64_t papi_read_ns, papi_start_stop_ns;
};

extern const struct key cost_keys[];

/* In the user's cache folder, under the host's name. NULL without a home. */
char *costs_path(const char *host);

struct cost_tally {
    struct costs measured, usual;
    double total_s, guessed_s;
};

/* `measured_ns` is 0 where the cost was not calibrated. */
void add_cost(struct cost_tally *tally, double count, uint64_t measured_ns, uint64_t usual_ns);

struct overhead overhead_of(const struct model *model);
