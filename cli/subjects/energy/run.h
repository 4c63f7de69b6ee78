/* Polls this host's energy while the program runs. The poller is a second child of ours, so that neither
 * a slow disk nor a failure in PAPI can come between the program and its signals or its status. */
#pragma once

#include <sys/types.h>

#include "common/settings.h"
#include "common/subjects/energy/meeting.h"

struct run_energy {
    const struct settings *settings;
    const char *folder;
    struct meeting meeting;
    pid_t poller; /* 0 for none. */
};

/* Makes --powercap-dir hold wherever the program goes. */
void export_powercap_folder(const struct settings *settings);

/* Returns after the first reading. Does nothing without --energy. */
struct run_energy run_energy_begin(const struct settings *settings, const char *folder, bool launches);

/* Returns after the last. */
void run_energy_end(const struct run_energy *energy);
