/* What a thread worked out for the last call from an address: where it goes on to, and the site that it
 * counts at. The next call from there skips both searches. Not for signal handlers. */
#pragma once

#include "preload/subjects/mpi/sites.h"

static ALWAYS_INLINE struct shortcut *shortcut_slot(struct mpi_thread *thread, uintptr_t caller)
{
    return &thread->shortcuts[(caller >> 2 ^ caller >> 10) % SHORTCUT_COUNT];
}

/* NULL unless the call is to be counted at once. */
static ALWAYS_INLINE const struct shortcut *shortcut_find(struct sampled_thread *thread,
                                                          const struct call *call, enum spelling spelling,
                                                          const uintptr_t *frame)
{
    if (UNLIKELY(!thread || !tables_of(thread) || states_of(thread)->mpi.call.frame || sampler.is_paused))
        return NULL;
    uintptr_t caller = cursor_from_frame(frame).pc;
    const struct shortcut *known = shortcut_slot(tables_of(thread), caller);
    if (UNLIKELY(known->caller != caller || known->entry != (uintptr_t)call + spelling ||
                 known->code_generation != code_generation))
        return NULL;
    if (UNLIKELY(known->outer_slot) &&
        ((uintptr_t)&frame[known->outer_slot] >= thread->stack.high || (uintptr_t)frame < thread->stack.low ||
         frame[known->outer_slot] != known->outer_caller))
        return NULL;
    return known;
}

static inline struct site site_of(const struct shortcut *shortcut)
{
    return (struct site){shortcut->site, shortcut->site_number};
}
