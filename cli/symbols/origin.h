/* What tells functions of one name in one binary apart: the file that defines each. That is a full path where
 * there is debug information, and else the name that the symbol table gives its object, as in "util.c" and
 * "util.c #2". A function with external linkage is the only one of its name, and has no origin. */
#pragma once

#include "cli/base/memory.h"

struct debug_info;

struct origin {
    const char *file; /* Pooled, or NULL. */
    uint32_t parts;   /* How much of the path's end tells it from its namesakes; 0 if none is known. */
};

struct symbol {
    uint64_t start, bytes;
    const char *name;
    unsigned obscurity; /* Of several names for one address, the least obscure is shown. */
    const char *object; /* NULL unless it is local to one. */
    uint32_t next_relative;
    bool has_origin;
    struct origin origin;
};

struct symbol_table {
    struct symbol *items;
    size_t count, capacity;
    struct map first_relatives; /* Relatives have the same name, but for a compiler's suffix. */
};

/* Whether another object has a function that debug information might show to be this one, or not to be. */
bool has_foreign_relative(struct symbol_table *table, const struct symbol *symbol);

/* `debug_info` may be NULL. */
struct origin find_origin(struct symbol_table *table, struct symbol *symbol, struct debug_info *debug_info,
                          struct string_pool *strings);

/* How many last parts of their paths two origins share. Either may be NULL. */
uint32_t count_shared_parts(const char *a, const char *b);

/* Such as "work [a/util.c]", or the name alone if the origin has no parts. */
char *name_with_origin(const char *name, struct origin origin);
