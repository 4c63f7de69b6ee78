/* The names of PAPI's events, for lists and suggestions, and the cost of its calls. Whether an event
 * works is for the library to say. */
#pragma once

#include "cli/base/files.h"
#include "common/settings.h"

/* What the user named must work, or this fails. Only the source `auto` may substitute, and a group of
 * --count is counted as far as it can be, with a warning. */
void check_events(const struct settings *settings);

/* The presets that PAPI maps on this CPU, or with `all` every preset and native event. */
string_list list_papi_events(bool all);

/* Its version, such as "7.0.0", or else why it does not start. */
char *describe_papi(bool *works);

/* Steps to time, on an eventset that counts CPU time. The first fails if there can be none. */
bool papi_trial_open(void);
void papi_trial_read(void);
void papi_trial_restart(void);
