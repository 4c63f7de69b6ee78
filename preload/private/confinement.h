/* Takes from a private libc the calls by which a library would change the host: its processes, threads,
 * signals, environment, standard streams and its end. Not for signal handlers. */
#pragma once

#include "preload/private/namespace.h"

/* For a namespace that holds only glibc so far. */
void confine(const struct link_namespace *space);

/* A replacement for an import that should do nothing and succeed, or fail. */
int import_succeeds(void);
int import_fails(void);
