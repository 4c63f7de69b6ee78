// Database servers block every signal in all threads and receive them in one dedicated sigwait thread.
// build: -pthread
// hot: hot_worker
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static sigset_t all_signals;
static int unexpected;

HOT void hot_worker(void)
{
    BURN(0.13);
}

static void *worker(void *arg)
{
    pthread_sigmask(SIG_SETMASK, &all_signals, NULL);
    hot_worker();
    return arg;
}

static void *signal_thread(void *arg)
{
    int sig;
    while (sigwait(&all_signals, &sig) == 0 && sig != SIGUSR1)
        unexpected++;
    return arg;
}

int main(void)
{
    pthread_t receiver, workers[2];

    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, NULL);
    pthread_create(&receiver, NULL, signal_thread, NULL);
    for (int i = 0; i < 2; i++)
        pthread_create(&workers[i], NULL, worker, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
    kill(getpid(), SIGUSR1);
    pthread_join(receiver, NULL);
    printf("unexpected signals: %d\n", unexpected);
    return 0;
}
