/* Gives the time that a thread sleeps in the runtime to its stack. libgomp sleeps by a system call in inline
 * assembly, which no wrapper sees, so each wait counts as a blocking call; see sample/off_cpu.h. The times
 * are those that the constructs have read anyway. */
#pragma once

#include "preload/sample/off_cpu.h"
#include "preload/subjects/openmp/constructs.h"

void sleep_prepare(struct openmp_thread *self);
void sleep_settle(struct openmp_thread *self, uint64_t length_ns);

static inline enum wait_kind wait_kind_in(enum openmp_state state)
{
    return state == STATE_LOCK ? WAIT_LOCK : WAIT_IDLE;
}

/* Once the thread is in a state that waits. */
static ALWAYS_INLINE void sleep_may_begin(struct openmp_thread *self)
{
    struct off_cpu *off = &self->thread->off_cpu;
    struct thread_record *record = self->thread->record;

    if (UNLIKELY(!off->is_followed || !*self->owns_file))
        return;
    off->frame = NULL;
    record->waiting_node = self->idle_node;
    if (UNLIKELY(self->since_ns >= min_u64(off->stock_due_at_ns, off->walk_due_at_ns[0])))
        sleep_prepare(self);
    record->waiting_since_at_ns = self->since_ns;
    record->waiting_module = MODULE_MARK;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    record->waiting_kind = wait_kind_in(self->state);
}

/* While it is still in that state. */
static ALWAYS_INLINE void sleep_may_end(struct openmp_thread *self, uint64_t length_ns)
{
    struct sampled_thread *thread = self->thread;
    struct off_cpu *off = &thread->off_cpu;

    if (UNLIKELY(!off->is_followed || !*self->owns_file))
        return;
    /* Without that timer, short calls are taken for kernel time. */
    if (LIKELY(length_ns < LONG_CALL_NS && thread->trigger.kernel_timer != NO_TIMER)) {
        off->short_calls_ns += length_ns;
        off->until_stock_ns -= (int64_t)length_ns;
    }
    if (UNLIKELY(length_ns >= LONG_CALL_NS || off->until_stock_ns < 0))
        sleep_settle(self, length_ns);
    thread->record->waiting_kind = WAIT_NONE;
}
