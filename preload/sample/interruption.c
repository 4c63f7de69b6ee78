#include "preload/sample/interruption.h"

#include <linux/futex.h>

#include "preload/sample/handler.h"

/* The handler that runs as soon as ours returns; SIG_DFL if there is none. */
static struct kernel_action next_action(const ucontext_t *context)
{
    signal_mask pending = 0;
    struct kernel_action action = {0};

    SYSTEM(rt_sigpending, &pending, sizeof pending);
    pending &= ~*(const signal_mask *)&context->uc_sigmask & ~SAMPLE_SIGNAL_BIT;
    for (; pending; pending &= pending - 1) {
        SYSTEM(rt_sigaction, __builtin_ctzll(pending) + 1, NULL, &action, sizeof pending);
        if ((uintptr_t)action.handler > (uintptr_t)SIG_IGN)
            return action;
    }
    return (struct kernel_action){0};
}

/* These are restarted whatever the handler's flags. */
static bool always_restarts(struct system_call call)
{
    static const short numbers[] = {SYS_clone, SYS_clone3, SYS_execve, SYS_execveat, SYS_ptrace,
#ifdef SYS_fork
                                    SYS_fork,  SYS_vfork
#endif
    };
    long operation = call.second_argument & FUTEX_CMD_MASK;

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] == call.number)
            return true;
    return call.number == SYS_futex && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET;
}

void interruption_undo(struct sampled_thread *thread, ucontext_t *context)
{
    struct system_call call = context_system_call(context);

    /* The return from any handler makes restart_syscall fail. */
    if ((call.state == CALL_RETURNED && call.result == -EINTR) ||
        (call.state == CALL_RESTARTS && call.number == SYS_restart_syscall)) {
        thread->off_cpu.has_cut_call = !next_action(context).handler;
    } else if (call.state == CALL_RESTARTS && !always_restarts(call)) {
        struct kernel_action action = next_action(context);
        if (action.handler && !(action.flags & SA_RESTART))
            context_end_call(context, -EINTR);
    }
}
