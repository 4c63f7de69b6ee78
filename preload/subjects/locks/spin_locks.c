/* The wrappers of spin locks. */
#include <pthread.h>

#include "preload/subjects/locks/contention.h"
#include "preload/subjects/locks/handovers.h"

#ifdef __x86_64__
enum { IS_FREE = 1 };
#else
enum { IS_FREE = 0 };
#endif

static __attribute__((noinline)) int wait_for(pthread_spinlock_t *lock)
{
    enum { WANTED_NOTES = 250 };

    if (!watches_locks())
        return NEXT(pthread_spin_lock)(lock);
    struct handovers *entry = handovers_claim((const void *)lock);
    if (entry->wanted_notes < WANTED_NOTES / 2)
        entry->wanted_notes = WANTED_NOTES;
    struct lock_wait wait = LOCK_WAIT(NEXT(pthread_spin_lock), (const void *)lock, LOCK_SPIN, false, 0);
    lock_wait_begin(&wait);
    int result = NEXT(pthread_spin_lock)(lock);
    lock_wait_end(&wait, result);
    return result;
}

EXPORT int pthread_spin_lock(pthread_spinlock_t *lock)
{
    lock_note_taking((const void *)lock, __builtin_return_address(0));
    if (lock_switches.try_spin_lock)
        return LIKELY(lock_switches.try_spin_lock(lock) == 0) ? 0 : wait_for(lock);
    return LIKELY(*lock == IS_FREE) ? NEXT(pthread_spin_lock)(lock) : wait_for(lock);
}

static __attribute__((noinline)) int release(pthread_spinlock_t *lock, struct handovers *entry)
{
    if (lock_note_release(CALLER_FRAME(), (const void *)lock, LOCK_SPIN, false))
        entry->wanted_notes--;
    return NEXT(pthread_spin_unlock)(lock);
}

EXPORT int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    struct handovers *entry = handovers_find((const void *)lock);

    return UNLIKELY(entry && entry->wanted_notes) ? release(lock, entry) : NEXT(pthread_spin_unlock)(lock);
}
