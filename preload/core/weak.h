/* A program may look for a runtime through a weak symbol, and must not take our wrappers for it. */
#pragma once

#include <link.h>

/* At start-up: clears each weak reference that nothing but our library satisfies. */
void hide_from_weak_references(void);

/* The same for a later library, from within the dlopen that loads it. mpi4py probes in this way
 * for the calls that an older MPI lacks. */
void hide_from_new_library(const struct link_map *library);

/* The library at this address, in its constructors. NULL for one that the program started with. */
const struct link_map *find_new_library(const void *address);
