/* Copies another thread's registers and stack, without interrupting any of its system calls. */
#pragma once

#include <sys/types.h>

#include "preload/sample/arch.h"

struct snapshot {
    uint64_t registers[REGISTER_COUNT];
    bool has_all_registers; /* Or only SP and PC. */
    size_t word_count;      /* From the stack pointer up. */
    uint64_t words[256 * KIB / sizeof(uint64_t)];
};

/* Called by the thread that is to be watched. It must outlive the watching. */
void snapshots_watch_this_thread(void);

/* These are for the watcher, a thread of ours that cannot be cancelled. */
void snapshots_begin(void);
void snapshots_end(void);

/* Asks for a snapshot from the time between now and snapshot_collect, which gives NULL if there is none. */
void snapshot_request(void);
const struct snapshot *snapshot_collect(void);

/* In a forked child, which has no watcher. */
void snapshots_disown(void);
