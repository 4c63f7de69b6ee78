#include "lsb/memory.h"

#include <string.h>

bool array_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes)
{
    size_t larger = needed + needed / 2 + 16;
    void *items;

    memcpy(&items, items_pointer, sizeof items);
    if (!(items = reallocarray(items, larger, item_bytes)))
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}

static uint32_t *find_slot(const struct pool *pool, const char *key, size_t bytes)
{
    uint64_t hash = bytes;

    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, key + done, min_u64(sizeof word, bytes - done));
        hash = hash_mix(hash, word);
    }
    for (;; hash++) {
        uint32_t *slot = &pool->slots[hash & (pool->slot_count - 1)];
        if (*slot == NO_ENTRY ||
            (pool_at(pool, *slot)->bytes == bytes && memcmp(pool_at(pool, *slot)->key, key, bytes) == 0))
            return slot;
    }
}

static bool double_slots(struct pool *pool)
{
    size_t count = max_u64(64, 2 * pool->slot_count);
    uint32_t *slots = malloc(count * sizeof *slots);

    if (!slots)
        return false;
    free(pool->slots);
    pool->slots = memset(slots, 0xff, count * sizeof *slots);
    pool->slot_count = count;
    for (uint32_t i = 0; i < pool->entries.count; i++)
        *find_slot(pool, pool_at(pool, i)->key, pool_at(pool, i)->bytes) = i;
    return true;
}

uint32_t pool_add(struct pool *pool, const void *key, size_t bytes)
{
    if (2 * pool->entries.count >= pool->slot_count && !double_slots(pool))
        return NO_ENTRY;
    uint32_t *slot = find_slot(pool, key, bytes);
    if (*slot != NO_ENTRY || pool->entries.count == NO_ENTRY || !RESERVE(pool->entries, 1))
        return *slot;
    struct pool_entry *entry = calloc(1, sizeof *entry + bytes + 1);
    if (!entry)
        return NO_ENTRY;
    entry->bytes = bytes;
    memcpy(entry->key, key, bytes);
    pool->entries.items[pool->entries.count] = entry;
    return *slot = (uint32_t)pool->entries.count++;
}

uint32_t pool_add_string(struct pool *pool, const char *string)
{
    return pool_add(pool, string, strlen(string));
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->entries.count; i++)
        free(pool_at(pool, i));
    free(pool->entries.items);
    free(pool->slots);
    *pool = (struct pool){0};
}
