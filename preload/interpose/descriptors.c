/* Calls that close or replace descriptors by number; see setup_lock.h. */
#include "preload/interpose/next.h"
#include "preload/setup_lock.h"

#define CLOSES(name) \
    WORD_WRAPPER(name) \
    { \
        host_closing_begins(); \
        long result = ((word_function *)NEXT_NAMED(#name))(a, b, c, d, e, f); \
        host_closing_ends(); \
        return result; \
    }

CLOSES(close)
CLOSES(close_range)
CLOSES(closefrom)
CLOSES(dup2)
CLOSES(dup3)
