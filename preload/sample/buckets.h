/* Profil mode. PAPI counts each sample in buckets over a module's code, which are made when the
 * module is first hit, so that libraries loaded at any time have them. The buckets are large and
 * nearly empty, so they are private; each change is copied to the thread's tree in the store.
 * Safe in a signal handler. */
#pragma once

#include <papi.h>

#include "preload/sample/thread.h"

enum { RANGE_OUTSIDE, RANGE_MODULE, RANGE_COUNT };

/* PAPI keeps the pointer to `ranges`, and reads them at each sample. */
struct bucket_set {
    PAPI_sprofil_t ranges[RANGE_COUNT];
    uint64_t outside;
    void (*deliver)(struct sampled_thread *thread, uintptr_t pc); /* Runs PAPI's handler. */
};

void bucket_set_init(struct bucket_set *set, void (*deliver)(struct sampled_thread *, uintptr_t));

/* Without `thread->buckets`, as on a timer, it counts in buckets of the same size itself. */
struct tree_node buckets_count(struct sampled_thread *thread, uintptr_t pc, uint64_t periods);
void buckets_free(struct sampled_thread *thread);
