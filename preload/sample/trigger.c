#include "preload/sample/trigger.h"

#include <linux/perf_event.h>

#include "preload/sample/handler.h"

static int create_timer(const struct sampled_thread *thread, clockid_t clock, enum timer_purpose purpose,
                        int *timer)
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

uint64_t trigger_set_timer(const struct sampled_thread *thread, uint64_t first_ns)
{
    return set_timer(thread->trigger.timer, first_ns, sampler.record->period);
}

void trigger_start_watchdog(struct sampled_thread *thread)
{
    const uint64_t period_ns = 10 * NS_PER_MS;

    if (create_timer(thread, user_cpu_clock(thread->tid), TIMER_WATCHES_WAIT, &thread->trigger.watchdog) == 0)
        set_timer(thread->trigger.watchdog, period_ns, period_ns);
}

int trigger_start_timer(struct sampled_thread *thread, enum source_kind source)
{
    struct trigger *trigger = &thread->trigger;
    /* A timer on user time expires only while the thread runs its own code, so it interrupts no call. */
    int error = create_timer(thread, source == SOURCE_WALL ? CLOCK_MONOTONIC : user_cpu_clock(thread->tid),
                             TIMER_SAMPLES, &trigger->timer);

    if (error)
        return error;
    if (source == SOURCE_WALL)
        trigger_start_watchdog(thread);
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

static bool has_own_descriptor(const struct trigger *trigger)
{
    uint64_t id = 0;

    return trigger->event_fd && SYSTEM(ioctl, trigger->event_fd, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == trigger->event_id;
}

bool trigger_switch_event(const struct sampled_thread *thread, bool is_on)
{
    return has_own_descriptor(&thread->trigger) &&
           SYSTEM(ioctl, thread->trigger.event_fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE) ==
               0;
}

void trigger_close_descriptor(struct sampled_thread *thread)
{
    if (has_own_descriptor(&thread->trigger))
        SYSTEM(close, thread->trigger.event_fd);
    thread->trigger.event_fd = 0;
}

void trigger_stop(struct sampled_thread *thread)
{
    /* A child may have a copy of the descriptor, which would keep the event going. */
    trigger_switch_event(thread, false);
    trigger_close_descriptor(thread);
    if (thread->trigger.event_page)
        SYSTEM(munmap, thread->trigger.event_page, PAGE_BYTES);
    thread->trigger.event_page = NULL;
    delete_timer(&thread->trigger.timer);
    delete_timer(&thread->trigger.watchdog);
    thread->trigger.source = SOURCE_NONE;
}

void trigger_give_up_event(struct sampled_thread *thread)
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
