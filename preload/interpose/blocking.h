/* What every wrapper of a call that may block does around it; see sample/off_cpu.h and sample/wait.h. It
 * changes no errno, and is safe in a host's signal handler. */
#pragma once

#include "preload/core/fast_clock.h"
#include "preload/sample/off_cpu.h"

/* Needs a current_thread. It must stand in the wrapper, or in a function that the wrapper inlines or jumps
 * to. */
#define BLOCKING_CALL(function, kind, can_be_cut_short) \
    ((struct blocking_call){current_thread, CALLER_FRAME(), function, kind, can_be_cut_short})

void blocking_note_caller(struct sampled_thread *thread, uintptr_t return_address);
void blocking_rest(const struct blocking_call *call);
void blocking_wake(const struct blocking_call *call);

static ALWAYS_INLINE void blocking_begin(struct blocking_call *call)
{
    struct sampled_thread *thread = call->thread;
    struct thread_record *record = thread->record;
    struct off_cpu *off = &thread->off_cpu;
    uintptr_t return_address = cursor_from_frame(call->frame).pc;

    if (UNLIKELY(thread->trigger.rests_in_waits) && call->can_be_cut_short)
        blocking_rest(call);
    call->began_at_ns = fast_age_ns();
    if (UNLIKELY(!off->is_followed))
        return;
    if (UNLIKELY(return_address != off->return_address || record->waiting_module == MODULE_MARK)) {
        off->frame = NULL;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        blocking_note_caller(thread, return_address);
    }
    off->frame = call->frame;
    if (UNLIKELY(call->began_at_ns >=
                 min_u64(off->stock_due_at_ns, off->walk_due_at_ns[call->kind == WAIT_FILE]))) {
        off_cpu_prepare(call);
        blocking_note_caller(thread, return_address);
        call->began_at_ns = fast_age_ns();
    }
    record->waiting_since_at_ns = call->began_at_ns;
    record->waiting_node = call->node;
    off->has_cut_call = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    record->waiting_kind = call->kind;
}

/* Returns how long the call took. */
static ALWAYS_INLINE uint64_t blocking_end(struct blocking_call *call)
{
    struct sampled_thread *thread = call->thread;
    struct off_cpu *off = &thread->off_cpu;
    uint64_t length_ns = excess_u64(fast_age_ns(), call->began_at_ns);

    if (UNLIKELY(thread->trigger.rests_in_waits) && call->can_be_cut_short)
        blocking_wake(call);
    if (UNLIKELY(!off->is_followed))
        return length_ns;
    if (LIKELY(length_ns < LONG_CALL_NS)) {
        off->short_calls_ns += length_ns;
        off->until_stock_ns -= (int64_t)length_ns;
    }
    if (UNLIKELY(length_ns >= LONG_CALL_NS || off->until_stock_ns < 0))
        off_cpu_settle(call, length_ns);
    thread->record->waiting_kind = WAIT_NONE;
    return length_ns;
}

/* After blocking_end: the call failed with EINTR only because of us, and must be made again. One that
 * cannot be cut short has done that by itself. A read or write needs none: the kernel restarts it, or it has
 * a timeout and would have failed anyway. */
static inline bool blocking_was_cut(const struct blocking_call *call)
{
    return UNLIKELY(call->thread->off_cpu.has_cut_call) && call->can_be_cut_short &&
           __atomic_exchange_n(&call->thread->off_cpu.has_cut_call, false, __ATOMIC_RELAXED);
}

/* For a wrapper that only has to time a call which no signal cuts short. Gives the expression's value. */
#define WHILE_BLOCKING(function, kind, ...) \
    ({ \
        __auto_type function_ = (function); \
        struct blocking_call call_ = BLOCKING_CALL(function_, kind, false); \
        if (call_.thread) \
            blocking_begin(&call_); \
        __auto_type result_ = function_(__VA_ARGS__); \
        if (call_.thread) \
            blocking_end(&call_); \
        result_; \
    })
