/* Finds a function of the host's wherever it is loaded, also in a library that was opened privately,
 * as Python opens its extensions. Not for signal handlers.
 *
 * All give NULL for a name that they do not find. None keeps a library loaded, so whoever keeps an address
 * must forget it when dlclose has unloaded it. */
#pragma once

#include <stdint.h>

/* The definition that would be in use without us. */
void *find_global_function(const char *name);

/* In the library that holds this address, and those that it depends on. */
void *find_in_library_at(uintptr_t address, const char *name);

/* The first of those two, as the loader would bind the code at this address. */
void *find_function_for(uintptr_t address, const char *name);

/* The same for a variable: the executable's copy comes first, since the library's original is then dead. */
void *find_variable_for(uintptr_t address, const char *name);

/* In the global scope, or else in any library. */
void *find_loaded_function(const char *name);
void *find_loaded_variable(const char *name);
