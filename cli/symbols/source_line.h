/* What debug information says of an address. */
#pragma once

struct source_line {
    const char *file; /* NULL without line tables. */
    int line;
};

enum { MAX_INLINE_DEPTH = 32 };

struct inlined {
    const char *name, *origin;
};
