/* Finds a function of the host's wherever it is loaded, also in a library that was opened privately,
 * as Python opens its extensions. Not for signal handlers. */
#pragma once

/* The definition that would be in use without us, or NULL. */
void *find_loaded_function(const char *name);

/* A variable: the executable's copy comes first, since the library's original is then dead. */
void *find_loaded_variable(const char *name);
