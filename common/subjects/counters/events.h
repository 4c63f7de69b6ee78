/* What --count takes: PAPI's events, and named groups of them with the ratios that they yield.
 * Uses no heap, and is not for signal handlers. */
#pragma once

#include "common/text.h"

#define PER_SECOND NULL
enum { EVENT_LIST_BYTES = 2 * KIB };

struct event_ratio {
    const char *name; /* NULL ends the list. */
    const char *numerator, *denominator;
    double factor;
    bool takes_kernel_time; /* A function's time has none of that, so it has no such rate. */
};

struct event_group {
    const char *name, *events;
    struct event_ratio ratios[3];
};

extern const struct event_group event_groups[];
extern const size_t event_group_count;

/* NULL for an event's name. */
const struct event_group *find_event_group(const char *name);

/* Adds the list with its groups spelt out and each event once. Returns the number of events. */
size_t expand_event_list(const char *list, struct text *events);
