// Thread pools shut down with pthread_cancel and rely on it taking effect only where each worker allows it.
// build: -pthread
// hot: hot_deferred hot_asynchronous
// racy:
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static atomic_int cancel_sent, step_completed, ready_to_cancel, cleanups;

static void clean_up(void *arg)
{
    (void)arg, cleanups++;
}

/* Runs with a cancellation pending and reaches no cancellation point until the end. */
HOT void hot_deferred(void)
{
    while (!cancel_sent) {
    }
    BURN(0.25);
    step_completed = 1;
    pthread_testcancel();
}

HOT void hot_asynchronous(void)
{
    BURN(0.25);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    ready_to_cancel = 1;
    for (;;) {
    }
}

static void *worker(void *asynchronous)
{
    pthread_cleanup_push(clean_up, NULL);
    if (asynchronous)
        hot_asynchronous();
    else
        hot_deferred();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    pthread_t first, second;
    void *first_result, *second_result;

    pthread_create(&first, NULL, worker, NULL);
    pthread_cancel(first);
    cancel_sent = 1;
    pthread_join(first, &first_result);

    pthread_create(&second, NULL, worker, "asynchronous");
    while (!ready_to_cancel)
        usleep(1000);
    pthread_cancel(second);
    pthread_join(second, &second_result);

    printf("cancelled: %d and %d\n", first_result == PTHREAD_CANCELED, second_result == PTHREAD_CANCELED);
    printf("step completed first: %d, cleanups: %d\n", step_completed, cleanups);
    return 0;
}
