// Two OpenMP threads wait for each other in each way, and the program prints how long by its own clock.
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

enum { NAP_US = 100000 };

static atomic_int holders;
static omp_lock_t lock;

#define TIMED(name, ...) \
    do { \
        double start_ = omp_get_wtime(); \
        __VA_ARGS__; \
        waited_##name = omp_get_wtime() - start_; \
    } while (0)

static double waited_barrier, waited_critical, waited_lock, waited_join, waited_before, waited_after;

HOT void at_barrier(void)
{
    _Pragma("omp barrier") __asm__ volatile("");
}

HOT void at_critical(int nap_us)
{
#pragma omp critical
    {
        holders++;
        usleep(nap_us);
    }
}

HOT void at_lock(int nap_us)
{
    omp_set_lock(&lock);
    holders++;
    usleep(nap_us);
    omp_unset_lock(&lock);
}

HOT void at_join(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num())
        usleep(NAP_US);
    __asm__ volatile("");
}

static void await_holders(int count)
{
    while (holders < count)
        usleep(100);
}

int main(void)
{
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        TIMED(barrier, at_barrier());
        await_holders(1);
        TIMED(critical, at_critical(0));
        await_holders(3);
        TIMED(lock, at_lock(0));
    } else {
        usleep(NAP_US);
        at_barrier();
        at_critical(NAP_US);
        await_holders(2);
        at_lock(NAP_US);
    }
    TIMED(before, usleep(NAP_US));
    TIMED(join, at_join());
    TIMED(after, usleep(NAP_US));
    printf("serial %f\n", waited_before + waited_after);
    printf("at_barrier %f\nat_critical %f\nat_lock %f\nat_join %f\n", waited_barrier, waited_critical,
           waited_lock, waited_join);
}
