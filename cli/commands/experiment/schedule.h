/* Makes the runs that the results still lack: the warm-ups, then rounds of one run for each case. */
#pragma once

#include "cli/commands/experiment/resume.h"

struct schedule_options {
    enum on_change policy;
    bool retries; /* Cases that have failed. */
    bool is_quiet;
};

/* With their warm-ups. */
size_t count_pending_runs(const struct database *results, const struct plan *plan,
                          const struct schedule_options *options);

/* If a signal asks us to stop, this ends the current run, and then the process by that signal. */
void run_pending(const struct database *results, const struct plan *plan, const struct table *machine,
                 const struct schedule_options *options);
