/* libhotbin.so from the command's side: where it is, preloading it, and asking it what works. */
#pragma once

#include <stdint.h>

/* Beside the command, in ../lib; or a link to that, if LD_PRELOAD cannot name it. Fails if it is not there.
 */
const char *find_library(void);

/* For a launcher: says so if that link had to go where other hosts do not see it. */
void warn_if_library_is_local(void);

/* Puts it first in this process's LD_PRELOAD. */
void preload_library(void);

/* Has the library try a source, with an event and counted events unless they are NULL, in a process of its
 * own. Returns NULL if it works, and else why not. */
char *probe_sampling(const char *source, const char *event, const char *count);

/* 0 if it cannot be measured. */
uint64_t probe_mpi_wrapper_ns(void);
