/* Each host's energy and power over time, and their sum for the job. What is unknown is NAN. */
#pragma once

#include "cli/base/memory.h"
#include "cli/model/model.h"
#include "common/subjects/energy/format.h"

#define TOTAL_DOMAIN "total"

/* One for each reading. */
struct energy_point {
    double joules; /* Measured up to here. */
    double watts;  /* Since the reading before. */
};

struct energy_series {
    const char *domain;
    enum energy_kind kind;
    uint32_t error;
    bool is_in_total, stands_still;
    double joules, mean_watts, peak_watts;
    double measured_s; /* The time that `joules` covers; for a total, that of its least measured part. */
    struct energy_point *points;
};

struct energy_host {
    const char *name; /* NULL for the job. */
    const char *source;
    VECTOR(uint64_t) times; /* Of the readings, as rising Unix nanoseconds. */
    VECTOR(struct energy_series) domains;
    struct energy_series total;
    uint64_t interval_ns;
    uint64_t end_unix_ns; /* Later than the last reading if the poller was killed before the program. */
    double span_s;        /* From the first reading to that end. */
    uint64_t unpolled_ns; /* Of that span, between two pollers or after the last. */
    bool was_thinned;
};

struct energy_model {
    VECTOR(struct energy_log) logs;   /* The pollers' files, until energy_model_finish. */
    VECTOR(struct energy_host) hosts; /* By name; only those with readings. */
    struct energy_host job;           /* It has no domains. */
    uint64_t start_unix_ns;           /* Of the run: its first process or reading. */
    double poller_cpu_s;              /* Of all pollers together. */
    size_t used_hosts;                /* Where the program ran. */
    size_t hosts_without;             /* Those of them that have no total. */
};

/* One poller's file. */
struct energy_log {
    struct process_record process;
    struct energy_record energy;
    const char *problem;
    bool is_running;
    VECTOR(struct energy_domain_record) domains;
    char *readings; /* Each has energy_reading_bytes, and is later than the one before. */
    size_t count;
};

/* A host where the program, or the selected part of it, ran. */
struct used_host {
    const char *name;
    const char *problem; /* Why it has no total, or NULL. */
    uint64_t end_unix_ns;
};

/* One warning for each cause, however many hosts share it. */
void note_hosts_without_energy(struct model *model, const struct used_host *hosts, size_t count);
void note_energy_gaps(struct model *model);

/* With one, its total is the job's, and is not shown twice. */
static inline bool has_several_hosts(const struct energy_model *energy)
{
    return energy->used_hosts > 1;
}

static inline double energy_time_s(const struct energy_model *energy, uint64_t unix_ns)
{
    return (double)excess_u64(unix_ns, energy->start_unix_ns) / NS_PER_S;
}

/* From 0 to 1. */
static inline double measured_share(const struct energy_host *host, const struct energy_series *series)
{
    const double rounding_s = 1e-6;

    return series->measured_s + rounding_s < host->span_s ? series->measured_s / host->span_s : 1;
}

extern const struct subject energy_subject;

static inline struct energy_model *energy_of(const struct model *model)
{
    return subject_state(model, &energy_subject);
}
