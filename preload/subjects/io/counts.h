/* Adds a call to the thread's record for its site and file. Safe in a host's signal handler. */
#pragma once

#include "preload/subjects/io/sites.h"

struct io_outcome {
    uint32_t file;
    uint8_t call, direction;
    long result; /* Negative for a failure; for a call that moves data, its bytes. */
    uint64_t time_ns;
};

/* NULL if there is no room. */
struct io_call_record *io_record_find_slowly(struct sampled_thread *thread, const struct io_site *site,
                                             const struct io_outcome *outcome);

static inline uint64_t io_record_key(const struct io_site *site, const struct io_outcome *outcome)
{
    return ((uint64_t)site->mpi_call << 40 | (uint64_t)outcome->call << 34 |
            (uint64_t)outcome->direction << 32 | outcome->file << 16) ^
           site->module;
}

static inline struct recent_record *io_recent_record(struct io_thread *self, uint64_t place, uint64_t key)
{
    return &self->recent[((place ^ key * 31) * 0x9e3779b97f4a7c15ULL >> 40) % RECENT_RECORDS];
}

static ALWAYS_INLINE void io_count(struct sampled_thread *thread, struct io_thread *self,
                                   const struct io_site *site, struct io_outcome outcome)
{
    if (UNLIKELY(sampler.is_paused))
        outcome.file = IO_FILE_PAUSED;
    uint64_t key = io_record_key(site, &outcome);
    const struct recent_record *recent = io_recent_record(self, site->place, key);
    bool is_known = recent->key[0] == site->place && recent->key[1] == key;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct io_call_record *record = recent->record;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (UNLIKELY(!is_known || recent->key[1] != key)) {
        struct io_outcome copy = outcome;
        if (!(record = io_record_find_slowly(thread, site, &copy)))
            return;
    }
    record->count++;
    record->time_ns += outcome.time_ns;
    self->spent_ns += outcome.time_ns;
    if (UNLIKELY(outcome.result < 0)) {
        record->failures++;
    } else if (outcome.direction != IO_NO_DATA) {
        record->bytes += outcome.result;
        record->sizes[io_size_class(outcome.result)]++;
    }
}

/* In a new child. */
void io_records_forget(void);
