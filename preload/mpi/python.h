/* The line of Python that called mpi4py, through CPython's C interface (3.9 and later). */
#pragma once

#include "common/text.h"

struct python_caller {
    void *code;
    int line;
    int lock_state;
};

/* Takes the interpreter's lock, which mpi4py has let go of for the call. Fails if no script runs.
 * A call that importing mpi4py makes belongs to the import statement. */
bool python_find_caller(struct python_caller *caller, bool may_be_import);

/* Adds "FUNCTION FILE". */
void python_describe_caller(const struct python_caller *caller, struct text *name);

/* Code that is kept stays alive, so that its address cannot come to mean other code. */
void python_release_caller(struct python_caller *caller, bool keeps_code);
