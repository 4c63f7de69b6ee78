#include "preload/sample/trigger.h"

#include "preload/sample/handler.h"

static int create_timer(const struct thread *thread, clockid_t clock, enum timer_purpose purpose, int *timer)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, .sigev_value.sival_int = purpose};

    event._sigev_un._tid = (pid_t)thread->tid;
    return (int)-SYSTEM(timer_create, clock, &event, timer);
}

static uint64_t set_timer(int timer, uint64_t first_ns, uint64_t period_ns)
{
    struct itimerspec times = {timespec_from_ns(period_ns), timespec_from_ns(first_ns)},
                      previous = {{0, 0}, {0, 0}};

    SYSTEM(timer_settime, timer, 0, &times, &previous);
    return previous.it_value.tv_sec * NS_PER_S + previous.it_value.tv_nsec;
}

uint64_t trigger_set_timer(const struct thread *thread, uint64_t first_ns)
{
    return set_timer(thread->trigger.timer, first_ns, sampler.record->period);
}

int trigger_start_timer(struct thread *thread, enum source_kind source)
{
    const uint64_t watch_period_ns = 10 * NS_PER_MS;
    struct trigger *trigger = &thread->trigger;
    /* A timer on user time expires only while the thread runs its own code, so it interrupts no call. */
    clockid_t user_clock = user_cpu_clock(thread->tid);
    int error = create_timer(thread, source == SOURCE_WALL ? CLOCK_MONOTONIC : user_clock, TIMER_SAMPLES,
                             &trigger->timer);

    if (error)
        return error;
    if (source == SOURCE_WALL &&
        create_timer(thread, user_clock, TIMER_WATCHES_WAIT, &trigger->watchdog) == 0)
        set_timer(trigger->watchdog, watch_period_ns, watch_period_ns);
    trigger->source = source;
    trigger_set_timer(thread, sampler.record->period);
    return 0;
}

static void delete_timer(int *timer)
{
    if (*timer != NO_TIMER)
        SYSTEM(timer_delete, *timer);
    *timer = NO_TIMER;
}

void trigger_stop(struct thread *thread)
{
    if (thread->trigger.event_page)
        SYSTEM(munmap, thread->trigger.event_page, PAGE_BYTES);
    thread->trigger.event_page = NULL;
    delete_timer(&thread->trigger.timer);
    delete_timer(&thread->trigger.watchdog);
    thread->trigger.source = SOURCE_NONE;
}

void trigger_give_up_event(struct thread *thread)
{
    if (!thread->trigger.event_page)
        return;
    trigger_stop(thread);
    if (sampler.record->event_is_clock && trigger_start_timer(thread, SOURCE_TIMER) == 0)
        note_add(NOTE_WARNING,
                 "A thread had a long queue of samples, so a CPU timer sampled it from then on.");
    else
        note_add(NOTE_WARNING, "Samples came faster than they could be handled, so a thread's sampling was "
                               "stopped. Raise --period.");
}
