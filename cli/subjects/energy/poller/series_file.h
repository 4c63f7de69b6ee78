/* A poller's file. It is mapped, and valid after every store, so a kill loses nothing. When it is full,
 * every second reading is dropped and half as many are kept from then on; the sums stay exact. */
#pragma once

#include "cli/subjects/energy/poller/source.h"

struct series_file {
    char *path;      /* In the profile's folder. */
    char *live_path; /* The same, unless there is a scratch folder. */
    char *bytes;
    size_t mapped_bytes;

    /* These point into the file, and move when it is thinned. */
    struct process_record *process;
    struct energy_record *energy;
    struct energy_domain_record *domains;
    struct block_header *series;
    size_t domain_count;
};

struct series_plan {
    const char *folder, *scratch; /* The second may be NULL. */
    const struct process_record *process;
    const struct energy_source *source;
    const char *problem; /* Why there is no source, or NULL. */
    uint64_t interval_ns;
};

/* Returns 0 or an errno value. */
int series_file_create(struct series_file *file, const struct series_plan *plan);

/* Takes one value for each domain. */
void series_file_add(struct series_file *file, uint64_t at_ns, const struct energy_value *values);

/* Puts the compact file into the profile's folder. If that fails, the live one stays. */
void series_file_finish(struct series_file *file);
