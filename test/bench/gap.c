/* usage: gap plain|papi|perf|lost PERIOD_NS SECONDS
 * Spins on the clock 32 frames deep, and prints the median interruption in microseconds. With `papi` it
 * arms PAPI_overflow with an empty handler, and with `perf` a bare descriptor. With `lost` it prints all
 * interruptions, as a percentage of the time. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "median.h"

enum { MAX_GAPS = 1 << 18, DEPTH = 28 };
static double gaps[MAX_GAPS];
static size_t gap_count;

HOT void spin(int depth, double seconds)
{
    if (depth) {
        spin(depth - 1, seconds);
        __asm__ volatile("");
        return;
    }
    for (double last = clock_seconds(CLOCK_MONOTONIC), end = last + seconds, now;
         last < end && gap_count < MAX_GAPS; last = now) {
        now = clock_seconds(CLOCK_MONOTONIC);
        if (now - last > 6e-6)
            gaps[gap_count++] = now - last;
    }
}

static void do_nothing()
{
}

static int arm_papi(int period_ns)
{
    int events = PAPI_NULL, code;

    return PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&events) ||
           PAPI_event_name_to_code("perf::TASK-CLOCK", &code) || PAPI_add_event(events, code) ||
           PAPI_overflow(events, code, period_ns, 0, do_nothing) || PAPI_start(events);
}

static int arm_perf(int period_ns)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = period_ns,
                                    .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);

    signal(SIGIO, do_nothing);
    return fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) || fcntl(fd, F_SETFL, O_ASYNC);
}

int main(int argc, char **argv)
{
    int period_ns = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;

    if (!period_ns || (strcmp(argv[1], "papi") == 0 && arm_papi(period_ns)) ||
        (strcmp(argv[1], "perf") == 0 && arm_perf(period_ns)))
        return 1;
    memset(gaps, 0, sizeof gaps);
    spin(DEPTH, strtod(argv[3], NULL));
    double lost_s = 0;
    for (size_t i = 0; i < gap_count; i++)
        lost_s += gaps[i];
    printf("%f\n", strcmp(argv[1], "lost") == 0 ? 100 * lost_s / strtod(argv[3], NULL)
                                                : median(gaps, gap_count) * 1e6);
    return 0;
}
