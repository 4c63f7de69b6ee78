/* The sentences that say what the energy figures leave out. */
#pragma once

#include "cli/model/model.h"

/* A host where the program, or the selected part of it, ran. */
struct used_host {
    const char *name;
    const char *problem; /* Why it has no total, or NULL. */
    uint64_t end_unix_ns;
};

/* One warning for each cause, however many hosts share it. */
void note_hosts_without_energy(struct model *model, const struct used_host *hosts, size_t count);

void note_energy_gaps(struct model *model);
