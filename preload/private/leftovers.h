/* What a library leaves behind when it is cut short: descriptors, and the loader's locks if that was in a
 * constructor. Each is noted before, and put right afterwards. Not for signal handlers. */
#pragma once

#include <poll.h>
#include <pthread.h>

#include "common/basics.h"

/* The numbers that are next in turn. */
struct free_descriptors {
    struct pollfd numbers[64];
    size_t count;
};

void descriptors_note(struct free_descriptors *before);

/* Does nothing in a process with other threads, since the new ones may be theirs. */
void descriptors_close_new(struct free_descriptors *before);

/* The loader's variables. Their layout is glibc's secret. */
struct loader_state {
    char *start;
    size_t bytes;
};

struct loader_state loader_state_find(void);

/* Those that this thread holds, as when the host calls us from a constructor. */
struct loader_locks {
    struct loader_state state;
    struct {
        pthread_mutex_t *mutex;
        unsigned depth;
    } held[4];
    size_t count;
};

void loader_locks_note(struct loader_locks *before);
void loader_locks_release_new(const struct loader_locks *before);
