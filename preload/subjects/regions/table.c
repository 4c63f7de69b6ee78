#include "preload/subjects/regions/table.h"

#include <string.h>

struct region_chunk {
    struct region_chunk *next;
    size_t count;
    struct region regions[21];
};

static struct region *add_region(struct region_table *table, const char *name, size_t length)
{
    const size_t bytes = sizeof(struct region_record);
    struct region_chunk *chunk = table->chunks;

    if (table->by_name.count == MAX_REGIONS_OF_THREAD || !index_reserve(&table->by_name))
        return NULL;
    if (!chunk || chunk->count == COUNT_OF(chunk->regions)) {
        if (!(chunk = pages_map(sizeof *chunk)))
            return NULL;
        chunk->next = table->chunks;
        table->chunks = chunk;
    }
    struct region *region = &chunk->regions[chunk->count];
    *region = (struct region){.length = length};
    memcpy(region->name, name, length);
    uint32_t label = label_add(region->name);
    if (!label || !(region->record = store_add(BLOCK_REGIONS, table->owner, bytes, bytes, bytes)))
        return NULL;
    *region->record = (struct region_record){label, .min_ns = UINT64_MAX};
    chunk->count++;
    return region;
}

struct region *region_find_slowly(struct region_table *table, const char *name, size_t length)
{
    uint64_t hash = length, attempt = 0;
    const struct index_entry *known;

    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3ULL;
    /* Names with one hash are told apart by the key's second word. */
    for (; (known = index_find(&table->by_name, hash, attempt)); attempt++)
        if (region_is_named(known->record, name, length))
            return known->record;
    signal_mask mask = signals_block();
    struct region *region = add_region(table, name, length);
    if (region)
        index_insert(&table->by_name, (struct index_entry){{hash, attempt}, region});
    signals_restore(mask);
    return region;
}

static uint64_t *add_row(const struct region_table *table, const struct region *region, uint32_t row)
{
    const size_t bytes = sizeof(struct region_times_record);
    struct region_times_record *record = store_add(BLOCK_REGION_TIMES, table->owner, bytes, bytes, bytes);

    if (!record)
        return NULL;
    record->label = region->record->label;
    record->row = row;
    return record->values;
}

void region_keep_duration_slowly(const struct region_table *table, struct region *region, uint64_t ns)
{
    uint64_t count = region->record->count;
    uint32_t bin = duration_bin(ns), row = bin >> REGION_ROW_BITS;

    if (count >= EXACT_DURATIONS) {
        if ((region->bins[row] = add_row(table, region, row)))
            region->bins[row][bin % REGION_ROW_LENGTH]++;
        return;
    }
    if (count % REGION_ROW_LENGTH == 0)
        region->durations = add_row(table, region, ROW_OF_DURATIONS);
    if (region->durations)
        region->durations[count % REGION_ROW_LENGTH] = ns + 1;
}

void region_table_forget_skipped(struct region_table *table)
{
    for (struct region_chunk *chunk = table->chunks; chunk; chunk = chunk->next)
        for (size_t i = 0; i < chunk->count; i++)
            chunk->regions[i].skipped_count = 0;
}

void region_table_free(struct region_table *table)
{
    for (struct region_chunk *next; table->chunks; table->chunks = next) {
        next = table->chunks->next;
        pages_unmap(table->chunks, sizeof *next);
    }
    index_free(&table->by_name);
}
