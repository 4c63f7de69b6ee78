/* The process that reads one host's energy for as long as any member of the run lives there. See
 * common/subjects/energy/meeting.h for how it is elected. */
#pragma once

#include "common/settings.h"

/* Takes over this process, and lets go of all that it inherited but the listening socket. */
_Noreturn void poll_energy(int listener, const struct settings *settings, const char *folder,
                           const char *scratch);

/* The command by which the library starts it: the socket is stdin, and the words are the folders. */
int poll_energy_main(char **words);
