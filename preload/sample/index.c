#include "preload/sample/index.h"

#include "preload/sample/system.h"

enum { FIRST_CAPACITY = PAGE_BYTES / sizeof(struct index_entry) };

struct index_entry *index_insert(struct index *index, struct index_entry entry)
{
    uint32_t at = index_home(index, entry.key[0], entry.key[1]);

    while (index->entries[at].record)
        at = (at + 1) & index->mask;
    index->entries[at] = entry;
    index->count++;
    return &index->entries[at];
}

bool index_reserve(struct index *index)
{
    size_t capacity = index->entries ? index->mask + 1 : 0;

    if (index->count < capacity / 4 * 3)
        return true;
    size_t new_capacity = capacity ? capacity * 2 : FIRST_CAPACITY;
    struct index larger = {pages_map(new_capacity * sizeof(struct index_entry)), new_capacity - 1, 0};
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < capacity; i++)
        if (index->entries[i].record)
            index_insert(&larger, index->entries[i]);
    index_free(index);
    *index = larger;
    return true;
}

void index_free(struct index *index)
{
    pages_unmap(index->entries, (index->mask + 1) * sizeof(struct index_entry));
    *index = (struct index){0};
}
