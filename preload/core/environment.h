/* Our variables, and how they reach child processes.
 *
 * A host may clear its environment or hand a child a new one. Then what the child lacks is appended
 * behind a marker, and the library in the child cuts it off again before the program can look.
 * After start-up, all of this is safe between vfork and exec. */
#pragma once

#include "common/text.h"

/* Copies our variables, which the host may overwrite, and hides those that were appended. */
void environment_capture(void);
char *const *environment_own(void);

/* Sets one of our variables for this process's children, unless the value is NULL. One that is set after
 * environment_publish reaches only the children that would otherwise have none of ours. */
void environment_set(const char *name, const char *value);
void environment_publish(void);

const char *library_path(void);

/* Whether a child with this environment can be given the library. It borrows a descriptor. */
bool library_can_be_passed_on(char *const *environment);
bool environment_has_library(char *const *environment);
bool environment_is_of_another_run(char *const *environment);

/* Takes the library out of the host's own LD_PRELOAD, for children that start where we cannot step in. */
void environment_withdraw(void);

/* The bytes of room that environment_for_child needs. */
size_t environment_room(char *const *environment);

/* The environment to use in place of the host's: with the library, or else without it. */
char *const *environment_for_child(char *const *environment, bool preloads, void *room);

/* The same for a command of system or popen, when LD_PRELOAD lacks the library. It may add nothing. */
void environment_wrap_command(const char *command, struct text *wrapped);
size_t environment_command_room(const char *command);
