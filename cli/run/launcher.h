/* Getting the preload to ranks on other hosts. */
#pragma once

/* Hydra and srun pass the whole environment on. Open MPI passes only what it is told to, so this
 * returns its command with our variables added. */
char **command_for_launcher(const char *launcher_path, char **command);

/* The best guess at the program that a launcher will start, for the folder's name. */
const char *launched_program(char **command);
