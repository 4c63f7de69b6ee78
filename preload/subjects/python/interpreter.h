/* Finds the process's CPython, wherever and whenever it was loaded. Not for signal handlers. */
#pragma once

#include "preload/subjects/python/layouts.h"

struct python_interpreter {
    const struct python_layout *layout;
    uintptr_t code_type;
    void *(*own_thread_state)(void); /* These two need no GIL, take no lock and allocate nothing. */
    int (*is_initialised)(void);
};

/* NULL if there is none that we can read; the report then gets one note about a version that we do not know.
 * The loader is asked only once, so the first call must come from code that Python has loaded. */
const struct python_interpreter *python_interpreter(void);

/* After every dlclose. */
void python_forget_unloaded(void);
