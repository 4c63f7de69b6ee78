#include "preload/setup_lock.h"

static struct lock setup_lock;
static uint32_t own_descriptors, host_closings, host_is_waiting;

/* Signals stay open across fork, where libc waits for other locks, so a handler may find it held. */
static THREAD_LOCAL uint32_t forks_in_progress;

signal_mask setup_enter(void)
{
    signal_mask mask = signals_block();

    if (!forks_in_progress)
        lock_acquire(&setup_lock);
    return mask;
}

void setup_leave(signal_mask mask)
{
    if (!forks_in_progress)
        lock_release(&setup_lock);
    signals_restore(mask);
}

void setup_hold_for_fork(void)
{
    signal_mask mask = setup_enter();

    forks_in_progress++;
    setup_leave(mask);
}

void setup_release_after_fork(bool is_child)
{
    signal_mask mask = setup_enter();

    if (is_child)
        host_closings = 0;
    forks_in_progress--;
    setup_leave(mask);
}

void own_descriptor_begins(void)
{
    __atomic_store_n(&own_descriptors, 1, __ATOMIC_SEQ_CST);
    word_await_zero(&host_closings, 20 * NS_PER_MS);
}

void own_descriptor_ends(void)
{
    __atomic_store_n(&own_descriptors, 0, __ATOMIC_SEQ_CST);
    if (__atomic_exchange_n(&host_is_waiting, 0, __ATOMIC_SEQ_CST))
        word_wake_all(&own_descriptors);
}

void host_closing_begins(void)
{
    enum { PATIENCE = 100 };

    __atomic_add_fetch(&host_closings, 1, __ATOMIC_SEQ_CST);
    for (int i = 0; i < PATIENCE && __atomic_load_n(&own_descriptors, __ATOMIC_SEQ_CST); i++) {
        host_closing_ends();
        __atomic_store_n(&host_is_waiting, 1, __ATOMIC_SEQ_CST);
        word_wait(&own_descriptors, 1, 10 * NS_PER_MS);
        __atomic_add_fetch(&host_closings, 1, __ATOMIC_SEQ_CST);
    }
}

void host_closing_ends(void)
{
    if (!__atomic_sub_fetch(&host_closings, 1, __ATOMIC_SEQ_CST) &&
        __atomic_load_n(&own_descriptors, __ATOMIC_SEQ_CST))
        word_wake_all(&host_closings);
}
