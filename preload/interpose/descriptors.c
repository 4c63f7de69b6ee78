/* Calls that close or replace descriptors by number; see setup_lock.h. */
#include "preload/core/setup_lock.h"
#include "preload/interpose/next.h"

#define CLOSES(name) WORD_WRAPPER(name) CLOSE_BY(name)
#define CLOSES_SINCE(name, version) RECENT_WORD_WRAPPER(name, version) CLOSE_BY(name)
#define CLOSE_BY(name) \
    { \
        host_closing_begins(); \
        long result = ((word_function *)NEXT_NAMED(#name))(a, b, c, d, e, f); \
        host_closing_ends(); \
        return result; \
    }

CLOSES(close)
CLOSES_SINCE(close_range, "2.34")
CLOSES_SINCE(closefrom, "2.34")
CLOSES(dup2)
CLOSES(dup3)
