/* Our copy of PAPI, and all that leans on how it works inside.
 *
 * PAPI chooses and encodes the event, and counts the buckets. Left alone it would also keep a
 * descriptor per thread, take a signal of the host's, and call malloc from its handler. So after its
 * initialisation its system calls come here: they are noted, not made, and source/perf_event.c then
 * opens the event that PAPI asked for.
 *
 * Callers hold the set-up lock, except for papi_sandbox_deliver, which is for the signal handler. */
#pragma once

#include <linux/perf_event.h>

#include "preload/private/papi_loader.h"
#include "preload/sample/descriptor.h"

extern struct private_papi papi;

/* What PAPI has asked of the kernel for one thread. */
struct papi_view {
    struct perf_event_attr request; /* Its last sampling event. */
    struct perf_event_attr *group;  /* If set, it takes the last group of events, up to MAX_NATIVE_EVENTS. */
    uint32_t group_size;
    int64_t made_up_counts[MAX_NATIVE_EVENTS]; /* What PAPI reads from that group. */
    bool is_enabled;
    struct perf_event_mmap_page *ring;
    void *thread_storage;
};

/* Loads and initialises PAPI, once. If that fails, papi.failure says why. */
void papi_sandbox_open(bool needs_cpu_events);

/* Brackets a thread's use of PAPI. After a fork, the child's thread simply enters again. */
bool papi_sandbox_enter(struct papi_view *view);
void papi_sandbox_leave(struct papi_view *view);

/* Hands PAPI's handler one sample, as the kernel would. */
void papi_sandbox_deliver(struct papi_view *view, uintptr_t pc, const void *context);
