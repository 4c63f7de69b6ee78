/* The plain-text histogram, for a run that has no `hotbin` command to read its profile.
 * The caller holds the set-up lock. Safe in a host's signal handler. */
#pragma once

void histogram_write(void);
