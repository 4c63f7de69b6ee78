/* A thread that is blocked is read from outside, through /proc. One that runs gets a signal from a timer on
 * its user time, which expires only while it runs its own code. The signal is 32: glibc keeps that for
 * pthread_cancel, and lets no program block, ignore or catch it. */
#include "lsb/snapshot.h"

#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "preload/sample/descriptor.h"

enum { CANCEL_SIGNAL = 32, NO_TIMER = -1 };
enum state { IDLE, WANTED, TAKING, TAKEN };

static struct {
    pid_t thread;
    uintptr_t stack_start, stack_end;
    struct descriptor system_call_file;
    int timer;
    enum state state; /* Of by_signal. */
} watch = {.timer = NO_TIMER};

static struct snapshot by_signal, from_outside;
static struct kernel_action libc_action;

/* Not through libc's syscall, where libhotbin.so would take its own signal out of our mask. */
static long signal_call(long number, long subject, const void *wanted, void *previous)
{
    return raw_syscall(number, subject, (long)wanted, (long)previous, sizeof(uint64_t), 0, 0);
}

/* On a coroutine's stack, whose end is unknown, nothing is copied. A sanitizer would object to memcpy. */
__attribute__((no_sanitize("address"))) static void copy_stack(struct snapshot *snapshot)
{
    uintptr_t top = snapshot->registers[REGISTER_SP];
    bool is_known = top >= watch.stack_start && top < watch.stack_end;

    snapshot->word_count =
        is_known ? min_u64((watch.stack_end - top) / sizeof(uint64_t), COUNT_OF(snapshot->words)) : 0;
    for (size_t i = 0; i < snapshot->word_count; i++)
        snapshot->words[i] = ((const volatile uint64_t *)top)[i];
}

static void handle_signal(int number, siginfo_t *signal, void *argument)
{
    const ucontext_t *context = argument;
    enum state expected = WANTED;

    if (signal->si_code != SI_TIMER) {
        /* A cancellation does not return, and its clean-up must have the mask that libc gives it. */
        uint64_t mask = context->uc_sigmask.__val[0] | libc_action.mask | 1ULL << (CANCEL_SIGNAL - 1);
        signal_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL);
        libc_action.handler(number, signal, argument);
    } else if (__atomic_compare_exchange_n(&watch.state, &expected, TAKING, false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED)) {
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            by_signal.registers[i] = context_register(context, i);
        by_signal.has_all_registers = true;
        copy_stack(&by_signal);
        __atomic_store_n(&watch.state, TAKEN, __ATOMIC_RELEASE);
    }
}

/* libc installs its handler at the first pthread_cancel, so that is made to happen before we stand in.
 * It needs libgcc_s, and so does backtrace, which unlike it survives the lack. */
static bool stand_in_for_libc(void)
{
    struct kernel_action action = {0};
    void *frame;

    if (libc_action.handler)
        return true;
    if (backtrace(&frame, 1) < 1 || pthread_cancel(pthread_self()) != 0 ||
        signal_call(SYS_rt_sigaction, CANCEL_SIGNAL, NULL, &action) != 0 || !(action.flags & SA_SIGINFO))
        return false;
    libc_action = action;
    action.handler = handle_signal;
    action.mask = UINT64_MAX; /* A profiler's sample at the same tick waits, and finds the program. */
    return signal_call(SYS_rt_sigaction, CANCEL_SIGNAL, &action, NULL) == 0;
}

void snapshots_watch_this_thread(void)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t bytes = 0;

    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &bytes);
        pthread_attr_destroy(&attributes);
    }
    watch.thread = gettid();
    watch.stack_start = (uintptr_t)start;
    watch.stack_end = (uintptr_t)start + bytes;
    watch.system_call_file = file_descriptor(open("/proc/thread-self/syscall", O_RDONLY | O_CLOEXEC));
}

void snapshots_begin(void)
{
    struct sigevent event = {.sigev_signo = CANCEL_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};

    event._sigev_un._tid = watch.thread;
    if (!stand_in_for_libc() || SYSTEM(timer_create, user_cpu_clock(watch.thread), &event, &watch.timer) != 0)
        watch.timer = NO_TIMER;
}

/* Says whether the handler has answered. One that is still at work keeps the snapshot. */
static bool withdraw_request(void)
{
    enum state state = WANTED;

    if (!__atomic_compare_exchange_n(&watch.state, &state, IDLE, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE) &&
        state == TAKEN)
        __atomic_store_n(&watch.state, IDLE, __ATOMIC_RELAXED);
    return state == TAKEN;
}

void snapshots_end(void)
{
    if (watch.timer != NO_TIMER)
        SYSTEM(timer_delete, watch.timer);
    withdraw_request();
    snapshots_disown();
}

void snapshots_disown(void)
{
    if (file_is_ours(watch.system_call_file))
        close(watch.system_call_file.number);
    watch.system_call_file.identity = 0;
    watch.timer = NO_TIMER;
}

void snapshot_request(void)
{
    const struct itimerspec next_tick = {.it_value.tv_nsec = 1};
    enum state state = IDLE;

    if (watch.timer != NO_TIMER &&
        __atomic_compare_exchange_n(&watch.state, &state, WANTED, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        SYSTEM(timer_settime, watch.timer, 0, &next_tick, NULL);
}

/* The line is "running", or else ends with the stack pointer and the program counter. */
static bool read_blocked_state(char *line, size_t bytes)
{
    ssize_t length =
        file_is_ours(watch.system_call_file) ? pread(watch.system_call_file.number, line, bytes - 1, 0) : 0;

    line[length > 0 ? length : 0] = '\0';
    return strchr(line, ' ');
}

static bool copy_blocked_thread(void)
{
    char line[256], again[sizeof line];

    if (!read_blocked_state(line, sizeof line))
        return false;
    const char *last = strrchr(line, ' '), *before_last = memrchr(line, ' ', last - line);
    if (!before_last)
        return false;
    from_outside.registers[REGISTER_SP] = strtoull(before_last, NULL, 16);
    from_outside.registers[REGISTER_PC] = strtoull(last, NULL, 16);
    copy_stack(&from_outside);
    return read_blocked_state(again, sizeof again) && strcmp(line, again) == 0;
}

const struct snapshot *snapshot_collect(void)
{
    bool is_answered = withdraw_request();

    return copy_blocked_thread() ? &from_outside : is_answered ? &by_signal : NULL;
}
