/* Finds the call site that an MPI call counts at. Not for signal handlers. */
#pragma once

#include "preload/subjects/mpi/counts.h"

struct site {
    struct mpi_site_record *record; /* NULL for a call that MPI makes itself. */
    uint32_t number;
};

/* Also leaves a shortcut to the site and to `next`, where the return addresses alone decide the site. */
struct site site_find(struct sampled_thread *thread, struct call *call, enum spelling spelling,
                      const uintptr_t *frame, void *next);
