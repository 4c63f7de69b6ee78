// A garbage collector stops every thread by a signal, while one of them forks and another starts threads.
// build:
// hot: hot_collector
// racy:
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_collector(void)
{
    BURN(0.08);
}

static sem_t stopped, resumed;
static atomic_bool is_done;

static void stop(int number)
{
    int saved_errno = errno;

    (void)number;
    sem_post(&stopped);
    while (sem_wait(&resumed) != 0)
        continue;
    sem_post(&stopped);
    errno = saved_errno;
}

static void *brief(void *unused)
{
    return unused;
}
static void *mutator(void *forks)
{
    for (pthread_t thread; !is_done;) {
        if (!forks && pthread_create(&thread, NULL, brief, NULL) == 0)
            pthread_join(thread, NULL);
        if (forks && fork() == 0)
            _exit(0);
        if (forks)
            wait(NULL);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];

    sem_init(&stopped, 0, 0);
    sem_init(&resumed, 0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stop, .sa_flags = SA_RESTART}, NULL);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, mutator, i ? NULL : threads);
    for (int round = 0; round < 100; round++) {
        usleep(300);
        for (int i = 0; i < 2; i++) {
            pthread_kill(threads[i], SIGUSR1);
            sem_wait(&stopped);
        }
        for (int i = 0; i < 4; i++)
            i < 2 ? sem_post(&resumed) : sem_wait(&stopped);
    }
    is_done = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    hot_collector();
    puts("done");
    return 0;
}
