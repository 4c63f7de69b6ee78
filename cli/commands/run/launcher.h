/* What a run needs when its program is a launcher. */
#pragma once

#include "common/job.h"

/* Some launchers pass on only the variables that they are told to, so this returns the command with ours. */
char **command_for_launcher(const struct launcher *launcher, const char *path, char **command);

/* The best guess at the program that a launcher will start, for the folder's name. */
const char *launched_program(char **command);

/* After an abort or a signal, a launcher may end before the ranks that it has killed. This gives
 * those on this host a moment, so that the report does not call them running. */
void wait_for_dying_ranks(const char *folder);
