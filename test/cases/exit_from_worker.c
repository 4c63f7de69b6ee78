// A parallel solver calls exit() from the worker that finds the answer while the others keep searching.
// build: -pthread
// hot: hot_finder hot_searcher
// status: 4
// racy:
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

static sem_t searching;

HOT void *hot_searcher(void *arg)
{
    BURN(0.12);
    sem_post(&searching);
    for (;;)
        BURN(0.01);
    return arg;
}

HOT void hot_finder(void)
{
    BURN(0.25);
}

static void *finder(void *arg)
{
    pthread_t t;
    hot_finder();
    for (int i = 0; i < 2; i++)
        pthread_create(&t, NULL, hot_searcher, arg);
    for (int i = 0; i < 2; i++)
        while (sem_wait(&searching) != 0) {
        }
    puts("worker calls exit");
    exit(4);
}

int main(void)
{
    pthread_t t;
    sem_init(&searching, 0, 0);
    pthread_create(&t, NULL, finder, NULL);
    pthread_join(t, NULL);
    puts("main outlived exit");
    return 1;
}
