#include "preload/sample/buckets.h"

/* PAPI's bucket is ((pc - start) * scale) >> 17, and start 0 with scale 2 makes one catch-all. */
enum { SCALE_SHIFT = 17, CATCH_ALL_SCALE = 2, ADDRESS_OUTSIDE = 1 };

struct bucket {
    struct frame frame;
    void *counter; /* PAPI's, or NULL if it has none. */
};

static unsigned bucket_scale(void)
{
    return (1U << SCALE_SHIFT) / sampler.record->bucket_bytes;
}

void bucket_set_init(struct bucket_set *set, void (*deliver)(struct sampled_thread *, uintptr_t))
{
    PAPI_sprofil_t outside = {&set->outside, sizeof set->outside, NULL, CATCH_ALL_SCALE};

    *set = (struct bucket_set){{outside, outside}, 0, deliver};
}

static void *find_counters(struct sampled_thread *thread, uint32_t module, size_t bytes)
{
    const struct index_entry *known = index_find(&thread->bucket_ranges, module, 0);

    if (known)
        return known->record;
    void *counters = bytes <= UINT32_MAX && index_reserve(&thread->bucket_ranges) ? pages_map(bytes) : NULL;
    if (counters)
        index_insert(&thread->bucket_ranges, (struct index_entry){{module, 0}, counters, bytes});
    return counters;
}

/* Also points PAPI's range at the bucket's module. */
static bool find_bucket(struct sampled_thread *thread, uintptr_t pc, struct bucket *bucket)
{
    uint64_t scale = bucket_scale(), size = sampler.record->bucket_bytes,
             width = sampler.record->bucket_bits / 8;
    struct loaded_module module;

    lock_acquire(&lookup_lock);
    bool found = module_find_locked(pc, &module);
    lock_release(&lookup_lock);
    if (!found || pc < module.code_start || pc >= module.code_end)
        return false;
    /* PAPI skips a range that starts exactly at the sample, so this one starts below the code. */
    uintptr_t start = module.bias + excess_u64(module.code_start - module.bias, 1) / size * size;
    uint64_t index = (pc - start) * scale >> SCALE_SHIFT;
    *bucket = (struct bucket){
        {start - module.bias + ((index << SCALE_SHIFT) + scale - 1) / scale, module.number}, NULL};
    if (!thread->buckets)
        return true;
    size_t bytes = (((module.code_end - start) * scale >> SCALE_SHIFT) + 1) * width;
    char *counters = find_counters(thread, module.number, bytes);
    if (!counters)
        return false;
    thread->buckets->ranges[RANGE_MODULE] = (PAPI_sprofil_t){counters, bytes, (void *)start, scale};
    bucket->counter = counters + index * width;
    return true;
}

static uint64_t read_counter(const void *counter)
{
    uint32_t bits = sampler.record->bucket_bits;

    return bits == 16   ? *(const uint16_t *)counter
           : bits == 32 ? *(const uint32_t *)counter
                        : *(const uint64_t *)counter;
}

/* How much PAPI adds: nothing for a sample that its flags drop. */
static uint64_t count_through_papi(struct sampled_thread *thread, uintptr_t pc, const void *counter)
{
    uint64_t before = read_counter(counter);

    thread->buckets->deliver(thread, pc);
    uint64_t after = read_counter(counter);
    if (after < before)
        __atomic_add_fetch(&sampler.record->wrapped_buckets, 1, __ATOMIC_RELAXED);
    return (after - before) & (UINT64_MAX >> (64 - sampler.record->bucket_bits));
}

struct tree_node buckets_count(struct sampled_thread *thread, uintptr_t pc, uint64_t periods)
{
    struct bucket bucket;
    uint64_t samples = 1;

    if (!find_bucket(thread, pc, &bucket)) {
        bucket = (struct bucket){{MARK_OUTSIDE_BUCKETS, MODULE_MARK},
                                 thread->buckets ? &thread->buckets->outside : NULL};
        pc = ADDRESS_OUTSIDE;
    }
    struct tree_node node = tree_child(&thread->tree, thread->tree.root, bucket.frame);
    if (!node.record)
        return node;
    if (bucket.counter) {
        samples = count_through_papi(thread, pc, bucket.counter);
        periods *= samples;
    }
    node.record->samples += samples;
    node.record->periods += periods;
    return node;
}

void buckets_free(struct sampled_thread *thread)
{
    struct index *ranges = &thread->bucket_ranges;

    for (uint32_t i = 0; ranges->entries && i <= ranges->mask; i++)
        pages_unmap(ranges->entries[i].record, ranges->entries[i].number);
    index_free(ranges);
    thread->buckets = NULL;
}
