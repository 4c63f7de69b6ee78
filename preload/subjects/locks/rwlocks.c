/* The wrappers of read-write locks. Readers never try first, since a try is a loop that many of them would
 * slow down. */
#include <pthread.h>

#include "preload/subjects/locks/contention.h"

/* glibc's word, from 2.25 on. A writer has claimed the lock as soon as it is the first in line. */
enum { IS_WRITERS_TURN = 1, WRITER_HAS_CLAIMED = 2, READERS_ARE_HELD_BACK = 4 };
enum { WRITERS_SLEEP = 2 };

typedef int lock_function(pthread_rwlock_t *lock, long first, long second);

static inline unsigned word_of(const pthread_rwlock_t *lock)
{
    return __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
}

static inline bool would_block(const pthread_rwlock_t *lock, enum lock_kind kind)
{
    unsigned word = word_of(lock);

    if (kind == LOCK_WRITING)
        return word > IS_WRITERS_TURN;
    return (word & WRITER_HAS_CLAIMED) &&
           ((word & IS_WRITERS_TURN) || lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
}

static __attribute__((noinline)) int wait_for(pthread_rwlock_t *lock, long first, long second,
                                              lock_function *function, enum lock_kind kind)
{
    if (!watches_locks())
        return function(lock, first, second);
    struct lock_wait wait = LOCK_WAIT(function, lock, kind, lock->__data.__shared, lock->__data.__cur_writer);
    lock_wait_begin(&wait);
    int result = function(lock, first, second);
    lock_wait_end(&wait, result);
    return result;
}

static ALWAYS_INLINE int take(pthread_rwlock_t *lock, long first, long second, lock_function *function,
                              enum lock_kind kind)
{
    lock_note_taking(lock, __builtin_return_address(0));
    return UNLIKELY(would_block(lock, kind)) ? wait_for(lock, first, second, function, kind)
                                             : function(lock, first, second);
}

EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    return take(lock, 0, 0, NEXT_NAMED("pthread_rwlock_rdlock"), LOCK_READING);
}

EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    if (!lock_switches.tries_writing)
        return take(lock, 0, 0, NEXT_NAMED("pthread_rwlock_wrlock"), LOCK_WRITING);
    lock_note_taking(lock, __builtin_return_address(0));
    if (LIKELY(NEXT(pthread_rwlock_trywrlock)(lock) == 0))
        return 0;
    return wait_for(lock, 0, 0, NEXT_NAMED("pthread_rwlock_wrlock"), LOCK_WRITING);
}

EXPORT int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *deadline)
{
    return take(lock, (long)deadline, 0, NEXT_NAMED("pthread_rwlock_timedrdlock"), LOCK_READING);
}

EXPORT int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *deadline)
{
    return take(lock, (long)deadline, 0, NEXT_NAMED("pthread_rwlock_timedwrlock"), LOCK_WRITING);
}

EXPORT_IN_BOTH_VERSIONS(pthread_rwlock_clockrdlock, "2.30",
                        (pthread_rwlock_t * lock, long clock, long deadline), {
                            return take(lock, clock, deadline, NEXT_NAMED("pthread_rwlock_clockrdlock"),
                                        LOCK_READING);
                        })

EXPORT_IN_BOTH_VERSIONS(pthread_rwlock_clockwrlock, "2.30",
                        (pthread_rwlock_t * lock, long clock, long deadline), {
                            return take(lock, clock, deadline, NEXT_NAMED("pthread_rwlock_clockwrlock"),
                                        LOCK_WRITING);
                        })

static __attribute__((noinline)) int release(pthread_rwlock_t *lock)
{
    lock_note_release(CALLER_FRAME(), lock, LOCK_WRITING, lock->__data.__shared);
    return NEXT(pthread_rwlock_unlock)(lock);
}

/* Beside a writer's claim, any reader or further writer means that one of them waits. */
EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    unsigned word = word_of(lock);

    if (UNLIKELY((word & WRITER_HAS_CLAIMED) &&
                 (word >= READERS_ARE_HELD_BACK || (lock->__data.__writers_futex & WRITERS_SLEEP))))
        return release(lock);
    return NEXT(pthread_rwlock_unlock)(lock);
}
