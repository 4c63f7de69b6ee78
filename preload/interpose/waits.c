/* A signal would end most of these early, even with SA_RESTART, so a trigger that could send one rests in
 * them. Those that only pass time are also naps; see struct naps. */
#include "preload/interpose/waits.h"

#include <linux/futex.h>

#include "preload/interpose/blocking.h"
#include "preload/interpose/next.h"

/* A call's relative timeout: its place among the arguments, and the nanoseconds in its unit. */
struct timeout {
    int at;
    long unit_ns;
};

enum { AS_TIMESPEC = -1, WORDS = 7 };
#define NO_TIMEOUT ((struct timeout){0, 0})
#define TIMESPEC(at) ((struct timeout){at, AS_TIMESPEC})
#define MILLISECONDS(at) ((struct timeout){at, NS_PER_MS})

static void shorten(struct timeout timeout, long *words, uint64_t passed_ns, struct timespec *room)
{
    long *word = &words[timeout.at];

    if (timeout.unit_ns == AS_TIMESPEC && *word) {
        struct timespec passed = timespec_from_ns(passed_ns), left = *(const struct timespec *)*word;
        bool borrows = left.tv_nsec < passed.tv_nsec;
        left.tv_sec -= passed.tv_sec + borrows;
        left.tv_nsec += borrows * (long)NS_PER_S - passed.tv_nsec;
        *room = left.tv_sec < 0 ? (struct timespec){0} : left;
        *word = (long)room;
    } else if (timeout.unit_ns > 0 && (int)*word > 0) {
        *word = (long)excess_u64((int)*word, passed_ns / timeout.unit_ns);
    }
}

/* `mask` is the one that the call sets while it waits, if any. */
static long wait_in(struct blocking_call call, struct timeout timeout, const signal_mask *mask, long *words)
{
    typedef long function(long, long, long, long, long, long, long);
    struct naps *naps = &call.thread->naps;
    bool is_nap = call.kind == WAIT_SLEEP && naps->are_timed;
    struct timespec asked = {0};
    int host_errno = errno;

    for (;;) {
        /* A sleep may write what is left of it over what was asked for. */
        bool is_overwritten = timeout.unit_ns == AS_TIMESPEC && words[timeout.at] == words[timeout.at + 1];
        naps->is_in_one |= is_nap;
        call.thread->off_cpu.signals_held_back = 0;
        blocking_begin(&call);
        long result =
            ((function *)call.function)(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
        uint64_t length_ns = blocking_end(&call);
        if (is_nap) {
            naps->total_ns += length_ns;
            __atomic_signal_fence(__ATOMIC_SEQ_CST);
            naps->is_in_one = false;
        }
        signal_mask held_back = mask && (int)result == -1 ? call.thread->off_cpu.signals_held_back : 0;
        if (!blocking_was_cut(&call) && !(held_back && errno == EINTR && held_back & ~*mask))
            return result;
        shorten(timeout, words, is_overwritten ? 0 : length_ns, &asked);
        errno = host_errno;
    }
}

enum wait_kind system_call_waits(long number, long second_argument)
{
    long operation = second_argument & FUTEX_CMD_MASK;

    switch (number) {
    case SYS_futex:
        /* Runtimes build both their locks and their idle waits on it, and a wait does not say which it is. */
        return operation == FUTEX_LOCK_PI ? WAIT_LOCK
               : operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ||
                       operation == FUTEX_WAIT_REQUEUE_PI
                   ? WAIT_IDLE
                   : WAIT_NONE;
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        return WAIT_IDLE;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return WAIT_SLEEP;
    case SYS_io_getevents:
    case SYS_io_uring_enter:
        return WAIT_FILE;
#ifdef SYS_poll
    case SYS_epoll_wait:
    case SYS_poll:
    case SYS_select:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
        return WAIT_PIPE;
    default:
        return WAIT_NONE;
    }
}

long wait_in_system_call(const void *frame, long *words)
{
    enum wait_kind kind = system_call_waits(words[0], words[2]);
    long mask = words[0] == SYS_ppoll                                    ? words[4]
                : words[0] == SYS_epoll_pwait                            ? words[5]
                : words[0] == SYS_rt_sigsuspend                          ? words[1]
                : words[0] == SYS_pselect6 && page_is_readable(words[6]) ? *(const long *)words[6]
                                                                         : 0;

    return wait_in((struct blocking_call){current_thread, frame, NEXT_NAMED("syscall"), kind, true},
                   words[0] == SYS_nanosleep ? TIMESPEC(1) : NO_TIMEOUT, (const signal_mask *)mask, words);
}

WORD_WRAPPER(sched_yield)
{
    word_function *next = NEXT_NAMED("sched_yield");

    if (!current_thread || !current_thread->naps.are_timed)
        return next(a, b, c, d, e, f);
    struct naps *naps = &current_thread->naps;
    uint64_t began_at_ns = fast_age_ns();
    naps->is_in_one = true;
    long result = next(a, b, c, d, e, f);
    naps->total_ns += excess_u64(fast_age_ns(), began_at_ns);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    naps->is_in_one = false;
    return result;
}

/* A poll that may not wait is passed straight on, unless a signal could still make it fail. */
#define WAIT_IN(name, kind, timeout, mask, can_be_cut_short) \
    { \
        word_function *next = NEXT_NAMED(#name); \
        long words[WORDS] = {a, b, c, d, e, f}; \
        if (!current_thread || ((timeout).unit_ns == NS_PER_MS && !(int)words[(timeout).at] && \
                                !current_thread->trigger.rests_in_waits)) \
            return next(a, b, c, d, e, f); \
        return wait_in(BLOCKING_CALL(next, kind, can_be_cut_short), timeout, (const signal_mask *)(mask), \
                       words); \
    }
#define WAITS_MASKED(name, kind, timeout, mask) WORD_WRAPPER(name) WAIT_IN(name, kind, timeout, mask, true)
#define WAITS(name, kind, timeout) WAITS_MASKED(name, kind, timeout, NULL)
#define WAITS_FOR_THREADS(name) WORD_WRAPPER(name) WAIT_IN(name, WAIT_IDLE, NO_TIMEOUT, NULL, false)
#define POLLS(count) ((int)(count) ? WAIT_PIPE : WAIT_SLEEP)

/* clang-format off */
WAITS(nanosleep, WAIT_SLEEP, TIMESPEC(0)) WAITS(thrd_sleep, WAIT_SLEEP, TIMESPEC(0))
WAITS(clock_nanosleep, WAIT_SLEEP, (b & TIMER_ABSTIME ? NO_TIMEOUT : TIMESPEC(2)))
WAITS(usleep, WAIT_SLEEP, ((struct timeout){0, NS_PER_US})) WAITS(sleep, WAIT_SLEEP, ((struct timeout){0, NS_PER_S}))
WAITS(poll, POLLS(b), MILLISECONDS(2)) WAITS(__poll_chk, POLLS(b), MILLISECONDS(2))
WAITS_MASKED(ppoll, POLLS(b), TIMESPEC(2), d) WAITS_MASKED(__ppoll_chk, POLLS(b), TIMESPEC(2), d)
WAITS(select, POLLS(a), NO_TIMEOUT) WAITS_MASKED(pselect, POLLS(a), TIMESPEC(4), f)
WAITS(epoll_wait, WAIT_PIPE, MILLISECONDS(3)) WAITS_MASKED(epoll_pwait, WAIT_PIPE, MILLISECONDS(3), e)
RECENT_WORD_WRAPPER(epoll_pwait2, "2.35") WAIT_IN(epoll_pwait2, WAIT_PIPE, TIMESPEC(3), e, true)
WAITS(pause, WAIT_IDLE, NO_TIMEOUT) WAITS_MASKED(sigsuspend, WAIT_IDLE, NO_TIMEOUT, a)
WAITS(sigtimedwait, WAIT_IDLE, TIMESPEC(2)) WAITS(sigwaitinfo, WAIT_IDLE, NO_TIMEOUT)
WAITS(semop, WAIT_LOCK, NO_TIMEOUT) WAITS(semtimedop, WAIT_LOCK, TIMESPEC(3))
WAITS(msgrcv, WAIT_PIPE, NO_TIMEOUT) WAITS(msgsnd, WAIT_PIPE, NO_TIMEOUT)
WAITS(aio_suspend, WAIT_FILE, TIMESPEC(2)) WAITS(aio_suspend64, WAIT_FILE, TIMESPEC(2))
WAITS(getrandom, WAIT_FILE, NO_TIMEOUT)
WAITS_FOR_THREADS(sigwait) WAITS_FOR_THREADS(pthread_join) WAITS_FOR_THREADS(pthread_timedjoin_np)
WAITS_FOR_THREADS(pthread_barrier_wait) WAITS_FOR_THREADS(thrd_join)
    /* clang-format on */
