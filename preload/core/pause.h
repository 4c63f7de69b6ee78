/* Pausing the whole process's profile, for hotbin_pause and MPI_Pcontrol. Not for signal handlers. */
#pragma once

#include <stdbool.h>

void pause_set(bool is_paused);
