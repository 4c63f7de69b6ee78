/* The command's own PAPI. It is opened only when it is needed, which saves every other run its milliseconds.
 */
#pragma once

/* A handle for dlsym, once PAPI is initialised; NULL if it is missing or does not start. */
void *open_papi(void);
