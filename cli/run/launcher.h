/* What a run needs when its program is a launcher. */
#pragma once

/* Hydra and srun pass the whole environment on. Open MPI passes only what it is told to, so this
 * returns its command with our variables added. */
char **command_for_launcher(const char *launcher_path, char **command);

/* The best guess at the program that a launcher will start, for the folder's name. */
const char *launched_program(char **command);

/* After an abort or a signal, a launcher may end before the ranks that it has killed. This gives
 * those on this host a moment, so that the report does not call them running. */
void wait_for_dying_ranks(const char *folder);
