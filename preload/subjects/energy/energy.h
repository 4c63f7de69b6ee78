/* Keeps an energy poller running on this host for as long as this process lives, unless `hotbin run`
 * does. The poller is the hotbin command in a process of its own, and no child of the program. */
#pragma once

/* At start-up with --energy, once the folders are chosen. Returns a warning for the report, or NULL. */
const char *energy_join(const char *host);

/* In a new child, with signals blocked. */
void energy_join_after_fork(void);

/* The last to leave waits for the final reading. Safe in a host's signal handler. */
void energy_leave(void);
