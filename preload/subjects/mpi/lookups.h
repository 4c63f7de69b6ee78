/* Counts the calls of programs that do not bind to our wrappers, since they look MPI's functions up in its
 * library: by dlsym, as ctypes, Julia and shims do, or by RTLD_DEEPBIND. Not for signal handlers.
 *
 * dlsym is not wrapped. Its answer depends on its caller, sanitizers need it before anything else works, and
 * RTLD_DEEPBIND would go round the wrapper. MPI's library gets stand-ins instead, once it is loaded. */
#pragma once

#include "preload/core/stand_ins.h"

/* For the libraries that the program starts with, and for each later one. */
void lookups_prepare(void);
void lookups_take_library(const struct link_map *library);

/* In wrappers.c. */
void list_mpi_stand_ins(stand_in_adder *add);
