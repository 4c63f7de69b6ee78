// Language runtimes use SIGPROF and setitimer for their own profiler or CPU time limit.
// build:
// hot: hot_with_timer hot_without_timer
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "burn.h"

static volatile sig_atomic_t ticks;

static void on_tick(int sig)
{
    (void)sig, ticks++;
}

HOT void hot_with_timer(void)
{
    BURN(0.3);
}
HOT void hot_without_timer(void)
{
    BURN(0.2);
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
    struct itimerval every_20ms = {{0, 20000}, {0, 20000}}, off = {{0, 0}, {0, 0}};

    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &every_20ms, NULL);
    hot_with_timer();
    setitimer(ITIMER_PROF, &off, NULL);

    /* About 15 ticks are due; the margin allows for coarse kernel accounting. */
    int counted = ticks;
    printf("tick count plausible: %d\n", counted >= 5 && counted <= 30);
    hot_without_timer();
    printf("ticks after the timer stopped: %d\n", ticks - counted);
    return 0;
}
