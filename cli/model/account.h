/* Makes one thread's figures add up to what its clock says. docs/reading.md gives the rules. */
#pragma once

#include "common/format.h"

struct thread_account {
    double cpu_s, system_s;
    double per_period; /* The weight of one period in the thread's tree. */
    double kernel, unsampled, lost;
};

/* `tree_periods` is the sum over its nodes. `is_final` says that its clocks were read at its end. */
struct thread_account account_thread(const struct process_record *process, const struct thread_record *thread,
                                     double tree_periods, double wall_s, bool is_final);

/* Whether PAPI's flags drop or weight samples, so that buckets must be scaled. */
bool buckets_are_thinned(const struct process_record *process);
