/* Adds domains up to a host's total, and hosts up to the job's. */
#pragma once

#include "cli/subjects/energy/energy.h"

/* A series with nothing known at any of its points. */
struct energy_series unknown_series(const char *domain, size_t points);

/* Sets the peak, once the points are there. */
void find_peak(struct energy_series *series, size_t points);

void sum_domains(struct energy_host *host);
void sum_hosts(struct energy_model *energy);

/* The host's mean power between two times. A host adds nothing before the run came or after it left; what
 * is not known in between makes it NAN. */
double mean_watts_between(const struct energy_host *host, uint64_t from_unix_ns, uint64_t to_unix_ns);

struct shown_series {
    const struct energy_host *host;
    const struct energy_series *series;
};

typedef VECTOR(struct shown_series) series_list;

/* As the views and the plot have them: the job's total, and then each host's total and domains. */
series_list list_series(const struct energy_model *energy);

/* The first reading at or after this time, or the count of readings. */
size_t reading_after(const struct energy_host *host, uint64_t unix_ns);
