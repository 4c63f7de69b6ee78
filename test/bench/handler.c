/* usage: handler SIGNAL
 * Sends itself a timer's signal, 32 frames deep, and prints the microseconds that the profiler's handler
 * adds to those of an empty one. Batches of the two take turns. */
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "median.h"

enum { BATCHES = 101, BATCH = 100, DEPTH = 26 };

HOT double time_signals(int depth, int number)
{
    siginfo_t signal = {.si_signo = number, .si_code = SI_TIMER};
    pid_t self = getpid();

    if (depth) {
        volatile double seconds = time_signals(depth - 1, number);
        return seconds;
    }
    double start = clock_seconds(CLOCK_MONOTONIC);
    for (int i = 0; i < BATCH; i++)
        syscall(SYS_rt_tgsigqueueinfo, self, self, number, &signal);
    return (clock_seconds(CLOCK_MONOTONIC) - start) / BATCH;
}

static void do_nothing(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    double added[BATCHES];

    if (argc < 2)
        return 1;
    signal(SIGRTMAX, do_nothing);
    for (int batch = 0; batch < BATCHES; batch++)
        added[batch] = time_signals(DEPTH, (int)strtol(argv[1], NULL, 10)) - time_signals(DEPTH, SIGRTMAX);
    printf("%f\n", median(added, BATCHES) * 1e6);
    return 0;
}
