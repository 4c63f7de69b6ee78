#include "preload/core/signal_stack.h"

#include <errno.h>
#include <unistd.h>

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

/* A sample can arrive while the host's handler runs, and its frame then lands on the same stack. glibc
 * recommends room for four frames; a smaller stack is replaced by ours. */
static bool is_roomy(const stack_t *stack)
{
    int saved_errno = errno;
    /* libc's figure includes AMX or SME tiles, which only a thread that asks for them has. Before 2.34 it
     * has none, and answers -1. */
    size_t frame_bytes = min_u64(sysconf(_SC_MINSIGSTKSZ), USUAL_SIGNAL_FRAME_BYTES);

    errno = saved_errno;
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= 4 * frame_bytes;
}

void signal_stack_install(struct sampled_thread *thread)
{
    thread->host_signal_stack = no_stack;
    SYSTEM(sigaltstack, NULL, &thread->host_signal_stack);
    if (!is_roomy(&thread->host_signal_stack))
        SYSTEM(sigaltstack, &thread->own_signal_stack, NULL);
}

void signal_stack_remove(struct sampled_thread *thread)
{
    stack_t present = no_stack;

    SYSTEM(sigaltstack, NULL, &present);
    if (present.ss_sp == thread->own_signal_stack.ss_sp)
        SYSTEM(sigaltstack, &thread->host_signal_stack, NULL);
}

int signal_stack_exchange(struct sampled_thread *thread, const stack_t *wanted, stack_t *previous)
{
    signal_mask mask = signals_block();
    stack_t present = no_stack;
    /* The kernel checks the request, whichever stack then stays. */
    long result = raw_syscall(SYS_sigaltstack, (long)wanted, (long)&present, 0, 0, 0, 0);

    if (present.ss_sp == thread->own_signal_stack.ss_sp) {
        int on_stack = present.ss_flags & SS_ONSTACK;
        present = thread->host_signal_stack;
        present.ss_flags |= present.ss_flags & SS_DISABLE ? 0 : on_stack;
    }
    if (result == 0 && wanted)
        signal_stack_install(thread);
    if (result == 0 && previous)
        *previous = present;
    signals_restore(mask);
    return (int)-result;
}
