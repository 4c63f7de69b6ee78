/* What the wrappers of mutexes and of condition variables share: the words of glibc's mutex. */
#pragma once

#include <linux/futex.h>
#include <pthread.h>

#include "preload/subjects/locks/contention.h"

enum {
    MUTEX_TYPE = 3,
    MUTEX_IS_ROBUST = 16,
    MUTEX_INHERITS = 32,
    MUTEX_HAS_CEILING = 64,
    MUTEX_IS_SHARED = 128,
};

/* The priority ceiling lies above these bits. */
enum { MUTEX_BELOW_CEILING = (1 << 19) - 1 };

static inline unsigned mutex_word(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
}

/* The word of a plain mutex is 1 while it is held, and 2 once a thread has gone to sleep on it. */
static inline bool mutex_may_have_waiters(const pthread_mutex_t *mutex)
{
    return mutex_word(mutex) > 1;
}

static inline void mutex_note_release(const void *frame, const pthread_mutex_t *mutex)
{
    int kind = mutex->__data.__kind;
    bool has_waiters = kind & (MUTEX_IS_ROBUST | MUTEX_INHERITS)
                           ? mutex_word(mutex) & FUTEX_WAITERS
                           : (mutex_word(mutex) & MUTEX_BELOW_CEILING) > 1;

    if (has_waiters && ((kind & MUTEX_TYPE) != PTHREAD_MUTEX_RECURSIVE || mutex->__data.__count == 1))
        lock_note_release(frame, mutex, LOCK_MUTEX, kind & MUTEX_IS_SHARED);
}

/* A program may bring C11's threads of its own, with other types. */
#define IS_GLIBCS(function) \
    ({ \
        static enum { NOT_ASKED, NO, YES } answer_; \
        if (UNLIKELY(!answer_) && lock_switches.is_on) \
            answer_ = is_libcs_own(function) ? YES : NO; \
        answer_ == YES; \
    })
