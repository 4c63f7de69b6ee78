/* crowd THREADS AT_ONCE SECONDS: starts threads in batches that are alive together. Each computes for that
 * long, and the last for 0.1 s more. Prints their CPU time. */
#define BURN_STEP 10000
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

static pthread_barrier_t all_alive;
static double seconds_each;
static atomic_long total_ns;

HOT void hot_last(void)
{
    BURN(0.1);
}

HOT void *hot_member(void *is_last)
{
    pthread_barrier_wait(&all_alive);
    BURN(seconds_each);
    if (is_last)
        hot_last();
    total_ns += (long)(cpu_seconds() * 1e9);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    int count = atoi(argv[1]), at_once = atoi(argv[2]);
    pthread_t threads[at_once];
    seconds_each = atof(argv[3]);
    pthread_barrier_init(&all_alive, NULL, at_once);
    for (int started = 0; started < count;) {
        for (int i = 0; i < at_once; i++)
            if (pthread_create(&threads[i], NULL, hot_member, ++started == count ? threads : NULL) != 0)
                return 1;
        for (int i = 0; i < at_once; i++)
            pthread_join(threads[i], NULL);
    }
    printf("%f\n", (double)total_ns * 1e-9);
    return 0;
}
