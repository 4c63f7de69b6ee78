// A thread is cancelled inside close(). Later threads start as quickly as ever.
// build:
// hot: hot_work
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.08);
}

static void *cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    close(99);
    return unused;
}
static void *note_start(void *time)
{
    *(double *)time = clock_seconds(CLOCK_MONOTONIC);
    return NULL;
}
int main(void)
{
    pthread_t thread;
    void *result;
    int quick_starts = 0;

    pthread_create(&thread, NULL, cancelled, NULL);
    pthread_join(thread, &result);
    for (int i = 0; i < 50; i++) {
        double created = clock_seconds(CLOCK_MONOTONIC), started;
        pthread_create(&thread, NULL, note_start, &started);
        pthread_join(thread, NULL);
        quick_starts += started - created < 0.015;
    }
    hot_work();
    printf("cancelled: %d, some starts were quick: %d\n", result == PTHREAD_CANCELED, quick_starts > 0);
    return 0;
}
