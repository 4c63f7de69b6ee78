/* Finds the program's own code that a call on a file counts at. Safe in a host's signal handler. */
#pragma once

#include "preload/subjects/io/thread.h"

struct io_site {
    uint64_t place; /* An offset; or for MODULE_LABEL, the hash of what follows. */
    uint32_t module, mpi_call;
    bool is_python;   /* The native stack does not tell the site. */
    const char *name; /* Of a site that is no code. NULL for a script's line. */
    struct python_frame script;
};

static inline void io_site_name(struct io_site *site, const char *name)
{
    site->place = (uintptr_t)name;
    site->module = MODULE_LABEL;
    site->name = name;
}

/* `frame` is the wrapper's. Fails where nothing can be counted. */
bool io_site_find(struct sampled_thread *thread, const void *frame, struct io_site *site,
                  struct trail *trail);

/* Whether the thread is in a call of MPI's other than those on files. */
bool is_in_mpis_own_call(struct sampled_thread *thread, const void *frame);

/* In a new child, whose modules have new numbers. */
void io_sites_forget(void);
