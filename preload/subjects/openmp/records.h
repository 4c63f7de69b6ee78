/* Where a thread's OpenMP figures are kept: its constructs, its trace, and the process's own record. */
#pragma once

#include "preload/subjects/openmp/constructs.h"

/* Stands in for a record when the store is full, or the profile is paused. */
extern struct openmp_record uncounted_construct;
extern bool is_tracing;

struct construct_key {
    uintptr_t code;
    enum openmp_kind kind;
    uint32_t thread_number, team_size;
    uint8_t nesting;
};

struct openmp_record *record_add(struct openmp_thread *self, struct construct_key key, uint64_t packed);

static inline struct openmp_record *record_find(struct openmp_thread *self, struct construct_key key)
{
    uint64_t packed =
        (uint64_t)key.thread_number << 36 | (uint64_t)key.team_size << 8 | key.kind << 2 | key.nesting;
    const struct index_entry *known = index_find(&self->record_index, key.code, packed);

    /* After a dlclose, the address may be another library's. */
    return LIKELY(known && known->number == code_generation && !sampler.is_paused)
               ? known->record
               : record_add(self, key, packed);
}

/* Begins a span now. NULL past the trace's limit. */
struct construct_span_record *span_begin(struct openmp_thread *self, enum openmp_kind kind, uintptr_t code,
                                         uint64_t parent);

/* Now and then, adds this CPU's frequency to a construct's record. */
void record_frequency(struct openmp_thread *self, struct openmp_record *record);

/* Never NULL. */
struct openmp_process_record *openmp_process(void);

static inline void count_lost_event(void)
{
    __atomic_add_fetch(&openmp_process()->lost_events, 1, __ATOMIC_RELAXED);
}

/* For a thread that gets a new record in the store, or has lost its file. */
void openmp_thread_forget_records(struct sampled_thread *thread);
