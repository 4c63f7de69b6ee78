/* Where energy is read: PAPI's rapl or powercap component, or else the kernel's powercap tree. */
#pragma once

#include "cli/base/memory.h"
#include "common/subjects/energy/format.h"

#define POWERCAP_FOLDER "/sys/class/powercap"

struct energy_domain {
    struct energy_domain_record record;
    uint64_t range_uj; /* Where its counter wraps; 0 if that is hidden or unknown. */
};

struct energy_source {
    const char *name;
    VECTOR(struct energy_domain) domains;
    void *state;

    /* Gives each domain's counter, or ENERGY_NOT_READ with the cause in its record. */
    void (*read)(struct energy_source *source, uint64_t *counters_uj);
};

/* With a folder, only the tree there is tried. Returns NULL, or else a sentence on the heap that says why
 * there is no energy and what to do; it follows "No energy was measured: ". */
char *energy_source_open(const char *powercap_folder, struct energy_source *source);

/* Returns 0, or the errno value that kept it from every counter. Either way it lists the zones, until it is
 * closed. */
int powercap_open(const char *folder, struct energy_source *source);
void powercap_close(struct energy_source *source);

/* Fails unless a component works, and does no worse than the tree. */
bool papi_energy_open(const struct energy_source *tree, struct energy_source *source);

/* From the kernel's names of a zone and of the zone around it, which may be NULL. */
struct energy_domain energy_domain_named(const char *parent, const char *name, uint64_t range_uj);

/* The index of the domain with the same name, or NOT_FOUND. */
uint32_t energy_source_find(const struct energy_source *source, const struct energy_domain *domain);
