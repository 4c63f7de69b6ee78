/* Spends a fifth of a second of CPU time in each of the ways that its arguments name. */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

#define SECONDS 0.2

void transform(double seconds), unknown(double seconds);

/* As if from a static BLAS, with a helper whose name says nothing. */
static HOT void inner_product(void)
{
    BURN(SECONDS);
}

HOT void dgemm_(void)
{
    inner_product();
    __asm__ volatile("");
}

/* The program's own, whatever it is called. */
HOT void *daxpy(void *unused)
{
    BURN(SECONDS);
    return unused;
}

HOT void *spins(void *unused)
{
    for (double end = cpu_seconds() + SECONDS; cpu_seconds() < end;)
        for (int i = 0; i < 100; i++)
            sched_yield();
    return unused;
}

HOT void *works_and_yields(void *unused)
{
    for (int i = 0; i < 20; i++) {
        BURN(SECONDS / 20);
        sched_yield();
    }
    return unused;
}

HOT void *sleeps(void *unused)
{
    sleep(100);
    return unused;
}

static void in_thread(void *(*routine)(void *), bool joins)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, routine, NULL) || (joins && pthread_join(thread, NULL)))
        abort();
}

int main(int count, char **words)
{
    for (char **word = words + 1; word < words + count; word++) {
        if (strcmp(*word, "own") == 0)
            daxpy(NULL);
        if (strcmp(*word, "static") == 0)
            dgemm_();
        if (strcmp(*word, "fft") == 0)
            transform(SECONDS);
        if (strcmp(*word, "unknown") == 0)
            unknown(SECONDS);
        if (strcmp(*word, "worker") == 0)
            in_thread(daxpy, true);
        if (strcmp(*word, "spins") == 0)
            in_thread(spins, true);
        if (strcmp(*word, "yields") == 0)
            in_thread(works_and_yields, true);
        if (strcmp(*word, "helper") == 0)
            in_thread(sleeps, false);
    }
    return 0;
}
