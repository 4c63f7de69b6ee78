/* Calls that a signal would end early or cut short, even with SA_RESTART. The wall timer rests in
 * them, and so does a hardware event. On the other sources no signal comes there, and they are passed
 * straight on. Those that only pass time are also naps; see struct naps. */
#include "preload/interpose/waits.h"

#include "preload/core/fast_clock.h"
#include "preload/interpose/next.h"
#include "preload/source/source.h"

long timed_call(void *function, long a, long b, long c, long d, long e, long f, long g)
{
    struct sampled_thread *thread = current_thread;
    const void *frame = CALLER_FRAME();
    /* The child of a vfork shares this memory, but not the trigger. */
    const struct source *source =
        SYSTEM(gettid, 0) == thread->tid && !sampler.is_finished ? source_of(thread) : NULL;

    if (source && source->rest)
        source->rest(thread, frame, function);
    long result = ((long (*)(long, long, long, long, long, long, long))function)(a, b, c, d, e, f, g);
    if (source && source->wake)
        source->wake(thread);
    return result;
}

bool system_call_waits(long number)
{
    static const short numbers[] = {
        SYS_futex,           SYS_nanosleep,    SYS_clock_nanosleep, SYS_ppoll, SYS_pselect6, SYS_epoll_pwait,
        SYS_rt_sigtimedwait, SYS_io_getevents, SYS_io_uring_enter,
#ifdef SYS_poll
        SYS_epoll_wait,      SYS_poll,         SYS_select,
#endif
    };

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static bool naps_are_timed(void)
{
    return current_thread && current_thread->naps.are_timed;
}

static long timed_nap(word_function *next, bool rests, long a, long b, long c, long d, long e, long f)
{
    struct naps *naps = &current_thread->naps;
    uint64_t began_at_ns = fast_age_ns();

    naps->is_in_one = true;
    long result = rests ? timed_call(next, a, b, c, d, e, f, 0) : next(a, b, c, d, e, f);
    naps->total_ns += excess_u64(fast_age_ns(), began_at_ns);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    naps->is_in_one = false;
    return result;
}

WORD_WRAPPER(sched_yield)
{
    word_function *next = NEXT_NAMED("sched_yield");

    return naps_are_timed() ? timed_nap(next, false, a, b, c, d, e, f) : next(a, b, c, d, e, f);
}

#define WAITS(name) WORD_WRAPPER(name) WAIT_IN(name, false)
#define NAPS(name) WORD_WRAPPER(name) WAIT_IN(name, true)
#define NAPS_IF(name, has_no_descriptors) WORD_WRAPPER(name) WAIT_IN(name, has_no_descriptors)
#define WAITS_SINCE(name, version) RECENT_WORD_WRAPPER(name, version) WAIT_IN(name, false)
#define WAIT_IN(name, is_nap) \
    { \
        word_function *next = NEXT_NAMED(#name); \
        if ((is_nap) && naps_are_timed()) \
            return timed_nap(next, waits_are_timed(), a, b, c, d, e, f); \
        return LIKELY(!waits_are_timed()) ? next(a, b, c, d, e, f) : timed_call(next, a, b, c, d, e, f, 0); \
    }

/* clang-format off */
NAPS(nanosleep) NAPS(clock_nanosleep) NAPS(usleep) NAPS(sleep) NAPS(thrd_sleep)
NAPS_IF(poll, !b) NAPS_IF(ppoll, !b) NAPS_IF(select, !(int)a) NAPS_IF(pselect, !(int)a)
WAITS(__poll_chk) WAITS(__ppoll_chk)
WAITS(epoll_wait) WAITS(epoll_pwait)
WAITS(pause) WAITS(sigsuspend) WAITS(sigtimedwait) WAITS(sigwaitinfo)
WAITS(sem_timedwait) WAITS(semop) WAITS(semtimedop) WAITS(msgrcv) WAITS(msgsnd)
WAITS(aio_suspend) WAITS(aio_suspend64)
WAITS(read) WAITS(readv) WAITS(__read_chk) WAITS(write) WAITS(writev) WAITS(sendfile) WAITS(sendfile64)
WAITS(recv) WAITS(recvfrom) WAITS(recvmsg) WAITS(recvmmsg) WAITS(__recv_chk) WAITS(__recvfrom_chk)
WAITS(send) WAITS(sendto) WAITS(sendmsg) WAITS(sendmmsg) WAITS(accept) WAITS(accept4) WAITS(connect)
WAITS(splice) WAITS(getrandom)
WAITS_SINCE(sem_clockwait, "2.30") WAITS_SINCE(epoll_pwait2, "2.35")
    /* clang-format on */
