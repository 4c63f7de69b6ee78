// A program has POSIX timers of its own: one on its CPU clock, and one that starts a thread for each expiry.
// build:
// hot: hot_main hot_notified
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>

#include "burn.h"

HOT void hot_main(void)
{
    BURN(0.08);
}

HOT void hot_notified(void)
{
    BURN(0.08);
}

static volatile sig_atomic_t value;

static void on_timer(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)context;
    value += signal->si_value.sival_int;
}
static void notified(union sigval done)
{
    hot_notified();
    sem_post(done.sival_ptr);
}
static void start(clockid_t clock, struct sigevent event)
{
    timer_t timer;

    printf("created: %d\n", timer_create(clock, &event, &timer));
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL);
}

int main(void)
{
    sem_t done;

    sem_init(&done, 0, 0);
    sigaction(SIGRTMIN + 2,
              &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    start(CLOCK_THREAD_CPUTIME_ID, (struct sigevent){.sigev_notify = SIGEV_SIGNAL,
                                                     .sigev_signo = SIGRTMIN + 2,
                                                     .sigev_value.sival_int = 42});
    start(CLOCK_MONOTONIC, (struct sigevent){.sigev_notify = SIGEV_THREAD,
                                             .sigev_notify_function = notified,
                                             .sigev_value.sival_ptr = &done});
    hot_main();
    sem_wait(&done);
    printf("value: %d\n", value);
    return 0;
}
