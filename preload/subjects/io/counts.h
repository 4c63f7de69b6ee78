/* Adds a call to the thread's record for its site and file. Safe in a host's signal handler. */
#pragma once

#include "preload/subjects/io/sites.h"

struct io_outcome {
    uint32_t file;
    uint8_t call, direction;
    long result; /* Negative for a failure; for a call that moves data, its bytes. */
    uint64_t time_ns;
};

/* Only the file, the call and the direction of the outcome matter. NULL if there is no room. */
struct io_call_record *io_record_find(struct sampled_thread *thread, struct io_thread *self,
                                      const struct io_site *site, struct io_outcome outcome);

static ALWAYS_INLINE void io_add_to_record(struct io_thread *self, struct io_call_record *record,
                                           struct io_outcome outcome)
{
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

void io_count(struct sampled_thread *thread, const struct io_site *site, struct io_outcome outcome);

/* In a new child. */
void io_records_forget(void);
