/* The system's functions that the rules know by name. */
#pragma once

enum family {
    ORDINARY,
    ALLOCATOR,
    LOCKS,
    WAITS, /* For other threads or processes. */
};

enum family family_of(const char *name);
