#include "preload/core/pause.h"

#include "preload/core/fast_clock.h"
#include "preload/core/process.h"
#include "preload/core/subject.h"

void pause_set(bool is_paused)
{
    if (!process_is_profiled())
        return;
    int64_t *state = &sampler.record->pause_state, before = __atomic_load_n(state, __ATOMIC_RELAXED);
    if ((before < 0) == is_paused)
        return;
    if (current_thread)
        TELL_SUBJECTS(before_pause, current_thread);
    uint64_t age_ns = fast_age_ns(), running_ns = unpaused_ns(before, age_ns);
    int64_t after = (int64_t)(is_paused ? ~running_ns : excess_u64(age_ns, running_ns));
    /* Of threads that ask at once, one does it. */
    if (!__atomic_compare_exchange_n(state, &before, after, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        return;
    /* Another thread may have undone it meanwhile, and then that must have the last word. */
    do {
        is_paused = __atomic_load_n(state, __ATOMIC_SEQ_CST) < 0;
        __atomic_store_n(&sampler.is_paused, is_paused, __ATOMIC_SEQ_CST);
        TELL_SUBJECTS(pause_changed, is_paused);
    } while ((__atomic_load_n(state, __ATOMIC_SEQ_CST) < 0) != is_paused);
}
