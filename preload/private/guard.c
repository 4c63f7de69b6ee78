#include "preload/private/guard.h"

#include <setjmp.h>
#include <unistd.h>

#include "preload/private/leftovers.h"
#include "preload/sample/system.h"

#define STACK_BYTES (64 * KIB)

/* Ticks are counted, and not seconds, so that a stop or a stalled file system is not taken for a hang. */
#define FIRST_TICK_NS NS_PER_S
#define TICK_NS (100 * NS_PER_MS)
enum { TICK_SIGNAL = SIGABRT, PATIENCE_TICKS = 20 };

const char guard_saw_hang[] = "did not answer for 3 s";

static const struct {
    int number;
    const char *deed;
} faults[] = {{SIGSEGV, "crashed with SIGSEGV"}, {SIGBUS, "crashed with SIGBUS"},
              {SIGILL, "crashed with SIGILL"},   {SIGFPE, "crashed with SIGFPE"},
              {SIGTRAP, "crashed with SIGTRAP"}, {SIGSYS, "made a forbidden system call"},
              {SIGABRT, "called abort"}};

static THREAD_LOCAL struct way_out {
    jmp_buf place;
    const char *volatile deed;
} * way_out;

static struct {
    const struct link_namespace *space;
    long thread;
    struct kernel_action host_actions[COUNT_OF(faults)];
    signal_mask put_off;
    unsigned ticks;
} guard;

void guard_escape(const char *deed)
{
    if (!way_out)
        return;
    way_out->deed = deed;
    _longjmp(way_out->place, 1);
}

const char *guard_against_exit(guarded_work *work, void *argument)
{
    struct way_out here, *outer = way_out;

    here.deed = NULL;
    if (!_setjmp(here.place)) {
        way_out = &here;
        work(argument);
    }
    way_out = outer;
    return here.deed;
}

static void send_to_self(int number)
{
    SYSTEM(tgkill, SYSTEM(getpid, 0), SYSTEM(gettid, 0), number);
}

/* Actions belong to the whole process, so the faults of the host's other threads come here too. */
static void hand_to_host(const struct kernel_action *action, int number, siginfo_t *signal, void *context)
{
    if ((uintptr_t)action->handler > (uintptr_t)SIG_IGN && !(action->flags & SA_RESETHAND)) {
        action->handler(number, signal, context);
        return;
    }
    /* A fault happens again by itself. */
    SYSTEM(rt_sigaction, number, action, NULL, sizeof(signal_mask));
    if (signal->si_code <= 0 || number == SIGTRAP || number == SIGSYS)
        send_to_self(number);
}

/* The loader and the host's malloc are never cut short, since the host needs them whole. */
static bool is_private_code(uintptr_t address)
{
    FOR_EACH_PRIVATE_OBJECT (object, guard.space->libc)
        if (object_holds(object, address))
            return true;
    return false;
}

static void on_fault(int number, siginfo_t *signal, void *context)
{
    size_t fault = 0;

    while (faults[fault].number != number)
        fault++;
    if (SYSTEM(gettid, 0) != guard.thread) {
        hand_to_host(&guard.host_actions[fault], number, signal, context);
    } else if (signal->si_code == SI_TIMER && signal->si_value.sival_ptr == &guard) {
        if (++guard.ticks > PATIENCE_TICKS && is_private_code(context_register(context, REGISTER_PC)))
            guard_escape(guard_saw_hang);
    } else {
        if (signal->si_code > 0 || signal->si_pid == SYSTEM(getpid, 0))
            guard_escape(faults[fault].deed);
        guard.put_off |= SIGNAL_BIT(number);
    }
}

/* Returns the signals that it took. */
static signal_mask take_faults(void)
{
    signal_mask taken = 0;

    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const struct kernel_action ours = {on_fault, SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_RESTORER_FLAG,
                                           signal_return, 0};
        SYSTEM(rt_sigaction, faults[i].number, &ours, &guard.host_actions[i], sizeof(signal_mask));
        taken |= SIGNAL_BIT(faults[i].number);
    }
    return taken;
}

static void give_faults_back(void)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct kernel_action latest = {on_fault};
        SYSTEM(rt_sigaction, faults[i].number, &guard.host_actions[i], &latest, sizeof(signal_mask));
        /* Another thread has set one meanwhile. */
        if (latest.handler != on_fault)
            SYSTEM(rt_sigaction, faults[i].number, &latest, NULL, sizeof(signal_mask));
        if (guard.put_off & SIGNAL_BIT(faults[i].number))
            send_to_self(faults[i].number);
    }
}

/* Returns the timer, or -1. */
static int start_ticks(void)
{
    struct sigevent event = {
        .sigev_value.sival_ptr = &guard, .sigev_signo = TICK_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
    struct itimerspec times = {timespec_from_ns(TICK_NS), timespec_from_ns(FIRST_TICK_NS)};
    int timer = -1;

    event._sigev_un._tid = (pid_t)guard.thread;
    if (SYSTEM(timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
        SYSTEM(timer_settime, timer, 0, &times, NULL);
    return timer;
}

static const char *run_with_faults_taken(guarded_work *work, void *argument)
{
    const signal_mask libc_signals = SIGNAL_BIT(__SIGRTMIN) | SIGNAL_BIT(__SIGRTMIN + 1);
    /* Endless recursion leaves no room for the handler on the thread's own stack. */
    stack_t stack = {.ss_sp = pages_map(STACK_BYTES), .ss_size = STACK_BYTES}, host_stack;
    signal_mask host_mask = signals_block();
    bool has_stack = stack.ss_sp && SYSTEM(sigaltstack, &stack, &host_stack) == 0;
    /* signals_restore passes over a mask that has SIGKILL. */
    signal_mask mask = ~(take_faults() | SIGNAL_BIT(SIGKILL)) & (host_mask | ~libc_signals);
    int timer = start_ticks();

    signals_restore(mask);
    const char *deed = guard_against_exit(work, argument);
    if (timer >= 0)
        SYSTEM(timer_delete, timer);
    /* A handler that was left by a jump has its signal blocked still, and a last tick may be waiting. */
    if (deed)
        signals_restore(mask);
    signals_block();
    give_faults_back();
    if (has_stack)
        SYSTEM(sigaltstack, &host_stack, NULL);
    pages_unmap(stack.ss_sp, STACK_BYTES);
    signals_restore(host_mask);
    return deed;
}

const char *guard_against_failure(const struct link_namespace *space, guarded_work *work, void *argument)
{
    struct free_descriptors descriptors;
    struct loader_locks locks;

    descriptors_note(&descriptors);
    loader_locks_note(&locks);
    guard = (__typeof__(guard)){space, SYSTEM(gettid, 0)};
    const char *deed = run_with_faults_taken(work, argument);
    if (deed) {
        loader_locks_release_new(&locks);
        descriptors_close_new(&descriptors);
    }
    return deed;
}
