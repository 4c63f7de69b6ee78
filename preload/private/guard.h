/* Runs a private library's code so that the process outlives its failure. Each returns NULL if the work came
 * to its end, and otherwise what the library did, such as "called exit". Not for signal handlers. */
#pragma once

#include "preload/private/namespace.h"

typedef void guarded_work(void *argument);

extern const char guard_saw_hang[];

/* Survives a crash, a hang, exit and abort, also in a constructor. It takes some tens of system calls, and
 * is for one thread at a time. */
const char *guard_against_failure(const struct link_namespace *space, guarded_work *work, void *argument);

/* Survives exit and abort only, and takes no system call. */
const char *guard_against_exit(guarded_work *work, void *argument);

/* Ends the calling thread's guarded work. Returns if there is none. */
void guard_escape(const char *deed);
