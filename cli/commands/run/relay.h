/* Stands between the program and whoever signals `hotbin run`, so that the program gets each signal once.
 *
 * A signal does not say whether it was sent to our process alone, or to the program too. So it is passed on
 * only if the witnesses (witness.h) have not had it within a moment. Stops go both ways: we stop when the
 * program has stopped, and the program is stopped when SIGSTOP has stopped us. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Writes to `gate`, a socket on which the program waits to start, and returns how long it then lived, without
 * reaping it. All signals must be blocked. `program_name` is the first of our own arguments that is the
 * program's. */
uint64_t relay_signals(pid_t program, int gate, char *program_name);
