/* The few ways in which a host could touch the sampling signal or its stack. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "preload/interpose/exec.h"
#include "preload/interpose/next.h"
#include "preload/interpose/waits.h"
#include "preload/process.h"
#include "preload/sample/handler.h"
#include "preload/signal_stack.h"

EXPORT int sigaltstack(const stack_t *wanted, stack_t *previous)
{
    if (!current_thread)
        return NEXT(sigaltstack)(wanted, previous);
    int error = signal_stack_exchange(current_thread, wanted, previous);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

/* sigfillset leaves the signal out, but a mask that was filled by memset has it. A longjmp out of
 * that handler would leave it blocked for good. */
EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (!sampler.record || !action || !(action->sa_mask.__val[0] & SAMPLE_SIGNAL_BIT))
        return NEXT(sigaction)(number, action, previous);
    struct sigaction changed = *action;
    changed.sa_mask.__val[0] &= ~SAMPLE_SIGNAL_BIT;
    return NEXT(sigaction)(number, &changed, previous);
}

/* Before 2.32, glibc takes the signal out of such a mask only in pthread_sigmask. */
EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    if (!sampler.record || !set || how == SIG_UNBLOCK || !(set->__val[0] & SAMPLE_SIGNAL_BIT))
        return NEXT(sigprocmask)(how, set, previous);
    const sigset_t changed = {{set->__val[0] & ~SAMPLE_SIGNAL_BIT}};
    return NEXT(sigprocmask)(how, &changed, previous);
}

static __attribute__((noinline)) long change_mask(long how, const signal_mask *wanted, long previous)
{
    signal_mask mask = *wanted & ~SAMPLE_SIGNAL_BIT;

    return ((word_function *)NEXT_NAMED("syscall"))(SYS_rt_sigprocmask, how, (long)&mask, previous,
                                                    sizeof mask, 0);
}

/* The default action would kill the host at the next sample, so its choice is only remembered. */
static __attribute__((noinline)) long change_action(int number, const struct kernel_action *wanted,
                                                    struct kernel_action *previous)
{
    static struct kernel_action remembered;
    struct kernel_action action = wanted ? *wanted : remembered;

    if (number == SAMPLE_SIGNAL) {
        if (previous)
            *previous = remembered;
        remembered = action;
        return 0;
    }
    action.mask &= ~SAMPLE_SIGNAL_BIT;
    return ((word_function *)NEXT_NAMED("syscall"))(SYS_rt_sigaction, number, wanted ? (long)&action : 0,
                                                    (long)previous, sizeof action.mask, 0);
}

/* Some runtimes go round libc's functions. */
typedef long syscall_function(long number, long a, long b, long c, long d, long e, long f);
EXPORT syscall_function wrap_syscall __asm__("syscall");

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (UNLIKELY(number == SYS_rt_sigprocmask) && current_thread && (int)a != SIG_UNBLOCK &&
        d == sizeof(signal_mask) && page_is_readable(b))
        return change_mask(a, (const signal_mask *)b, c);
    if (UNLIKELY(number == SYS_rt_sigaction) && process_is_profiled() && d == sizeof(signal_mask) &&
        (!b || page_is_readable(b)) && (!c || page_is_readable(c)))
        return change_action((int)a, (const struct kernel_action *)b, (struct kernel_action *)c);
    if (UNLIKELY(number == SYS_execve) && page_is_readable(a))
        return execve((const char *)a, (char *const *)b, (char *const *)c);
    if (UNLIKELY(number == SYS_execveat) && page_is_readable(b))
        return exec_below((int)a, (const char *)b, (char *const *)c, (char *const *)d, (int)e);
    if (UNLIKELY(number == SYS_sigaltstack) && current_thread)
        return sigaltstack((const stack_t *)a, (stack_t *)b);
    if (UNLIKELY(waits_are_timed()) && system_call_waits(number))
        return timed_call(NEXT_NAMED("syscall"), number, a, b, c, d, e, f);
    return ((syscall_function *)NEXT_NAMED("syscall"))(number, a, b, c, d, e, f);
}
