/* A small child that sleeps beside the program and notes the signals that it gets. Nobody means it by its
 * number, so what reaches it was sent to a whole process group or to every process of a job. */
#pragma once

#include <sys/types.h>

#include "cli/base/memory.h"

struct sighting {
    int signal; /* 0 ends an answer to witness_ask. */
    bool is_used;
    uint64_t at_ns;
};

struct witness {
    pid_t pid;
    int socket; /* -1 if there is no witness. */
    VECTOR(struct sighting) sightings;
};

struct witness_orders {
    bool leaves_group;
    char *program_name;      /* Within our own arguments. */
    void (*on_tick)(void *); /* If set, the witness calls it ten times a second. */
    void *argument;
};

/* All signals must be blocked. */
struct witness witness_start(const struct witness_orders *orders);

/* These add to `sightings`: what the witness has told so far, or all that has reached it by now. */
void witness_listen(struct witness *witness);
void witness_ask(struct witness *witness);

void witness_end(struct witness *witness);
