// The main thread hands over to a worker and leaves through pthread_exit.
// build:
// hot: hot_main hot_worker hot_late_worker
#include <pthread.h>
#include <stdio.h>

#include "burn.h"

HOT void hot_main(void)
{
    BURN(0.08);
}

HOT void hot_worker(void)
{
    BURN(0.08);
}

HOT void hot_late_worker(void)
{
    BURN(0.08);
}

static void *late_worker(void *unused)
{
    hot_late_worker();
    puts("last thread done");
    return unused;
}
static void *worker(void *main_thread)
{
    pthread_t late;

    pthread_join((pthread_t)main_thread, NULL);
    hot_worker();
    pthread_create(&late, NULL, late_worker, NULL);
    return NULL;
}

int main(void)
{
    pthread_t thread;

    hot_main();
    pthread_create(&thread, NULL, worker, (void *)pthread_self());
    pthread_exit(NULL);
}
