/* Growing arrays, and a pool that numbers keys. Both survive a lack of memory, which is the program's. */
#pragma once

#include <stdlib.h>

#include "common/basics.h"

#define ARRAY(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

bool array_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes);

/* Makes room for more items. Pointers into the array do not survive it. */
#define RESERVE(array, more) \
    ((array).count + (more) <= (array).capacity || \
     array_grow(&(array).items, &(array).capacity, (array).count + (more), sizeof *(array).items))
#define APPEND(array, ...) \
    (RESERVE(array, 1) && ((array).items[(array).count] = __VA_ARGS__, ++(array).count))
#define RELEASE(array) (free((array).items), (array) = (__typeof__(array)){0})

#define NO_ENTRY UINT32_MAX

struct pool_entry {
    uint64_t value; /* The user's; it starts as 0. */
    size_t bytes;
    char key[]; /* Terminated. */
};

struct pool {
    ARRAY(struct pool_entry *) entries;
    uint32_t *slots;
    size_t slot_count;
};

/* Keys are numbered from 0 as they first come. NO_ENTRY means that memory ran out. */
uint32_t pool_add(struct pool *pool, const void *key, size_t bytes);
uint32_t pool_add_string(struct pool *pool, const char *string);
void pool_free(struct pool *pool);

static inline struct pool_entry *pool_at(const struct pool *pool, size_t number)
{
    return pool->entries.items[number];
}
