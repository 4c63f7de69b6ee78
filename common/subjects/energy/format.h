/* The energy blocks of the profile file. The rules of common/format.h hold here too.
 *
 * A poller writes a file of its own. Its process_record describes the poller, which is no part of the
 * program; the BLOCK_ENERGY that comes second says so. */
#pragma once

#include "common/format.h"

enum { MAX_ENERGY_DOMAINS = 64, MAX_ENERGY_READINGS = 16384 };

struct energy_record {
    uint64_t interval_ns; /* Between the readings that are kept; it doubles when they are thinned. */
    uint32_t thinnings;   /* How often every second reading was dropped. */
    uint32_t has_program; /* 0 while only a launcher has run on this host. */
    char source[32];      /* Empty if there is none; a BLOCK_NOTE then says why. */
};

enum energy_kind {
    ENERGY_OTHER,
    ENERGY_PACKAGE,
    ENERGY_CORE,     /* Inside its package. */
    ENERGY_UNCORE,   /* Inside its package. */
    ENERGY_DRAM,     /* Beside its package. */
    ENERGY_PLATFORM, /* Holds all others. */
    ENERGY_KIND_COUNT
};

struct energy_domain_record {
    char name[56];
    uint32_t kind;
    uint32_t error; /* The errno value of its last failed read. */
};

#define ENERGY_NOT_READ UINT64_MAX

/* Both count from the domain's first reading and never wrap, so any reading can be dropped. */
struct energy_value {
    uint64_t energy_uj;  /* ENERGY_NOT_READ if the read failed. */
    uint64_t unknown_ns; /* Time whose energy is not in energy_uj. */
};

/* A record of BLOCK_ENERGY_SERIES, with one value for each domain. */
struct energy_reading {
    uint64_t at_ns; /* Time in which the host is suspended counts too. */
    struct energy_value values[];
};

static inline size_t energy_reading_bytes(size_t domains)
{
    return sizeof(struct energy_reading) + domains * sizeof(struct energy_value);
}
