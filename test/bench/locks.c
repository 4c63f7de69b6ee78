// usage: locks KIND THREADS. Prints the nanoseconds of one lock and unlock. With 0 threads the process never
// has a second one, with 1 it has had one, and more contend for the lock.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static sem_t semaphore;
static const char *kind;
static volatile long counter;
static int rounds = 100000, work;

#define REPEAT(name, take, give) \
    for (int i = 0, count = strcmp(kind, name) ? 0 : rounds; i < count; i++) { \
        take; \
        for (int j = 0; j < work; j++) \
            counter++; \
        give; \
        for (int j = 0; j < 8 * work; j++) \
            __asm__ volatile(""); \
    }

static void *repeat(void *unused)
{
    REPEAT("mutex", pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex))
    REPEAT("read", pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock))
    REPEAT("write", pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock))
    REPEAT("spin", pthread_spin_lock(&spin), pthread_spin_unlock(&spin))
    REPEAT("semaphore", sem_wait(&semaphore), sem_post(&semaphore))
    return unused;
}

int main(int count, char **words)
{
    int threads = count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
    pthread_t started[64];
    double least = 1e9;

    kind = words[1];
    work = threads > 1 ? 20 : 0;
    rounds *= threads > 1 ? 5 : 1;
    pthread_spin_init(&spin, 0);
    sem_init(&semaphore, 0, 1);
    double began = clock_seconds(CLOCK_MONOTONIC);
    for (int i = 0; i < threads; i++)
        pthread_create(&started[i], NULL, repeat, NULL);
    for (int i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
    if (threads > 1)
        least = (clock_seconds(CLOCK_MONOTONIC) - began) / threads;
    for (int i = 0; threads <= 1 && i < 30; i++) {
        began = clock_seconds(CLOCK_MONOTONIC);
        repeat(NULL);
        double took = clock_seconds(CLOCK_MONOTONIC) - began;
        least = took < least ? took : least;
    }
    printf("%f\n", least / rounds * 1e9);
}
