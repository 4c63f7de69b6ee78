/* The names of PAPI's events, for lists and suggestions. Whether one works is for the library to say. */
#pragma once

#include "cli/base/files.h"

/* The presets that PAPI maps on this CPU, or with `all` every preset and native event. */
path_list list_papi_events(bool all);

/* Such as "7.0.0", or NULL if PAPI does not start. */
char *papi_version(void);
