/* The few ways in which a host could touch the sampling signal or its stack. */
#include <errno.h>
#include <signal.h>

#include "preload/core/signal_stack.h"
#include "preload/interpose/next.h"
#include "preload/sample/handler.h"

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
