// Thread-per-request servers create thousands of threads that each live for well under a millisecond.
// build: -pthread
// hot: hot_request
// racy:
#include <pthread.h>
#include <stdio.h>

#define BURN_STEP 50000
#include "burn.h"

enum { TOTAL = 3000, BATCH = 4 };

HOT void *hot_request(void *arg)
{
    BURN(0.00008);
    return arg;
}

int main(void)
{
    int served = 0;

    for (int done = 0; done < TOTAL; done += BATCH) {
        pthread_t threads[BATCH];
        int started = 0;
        for (int i = 0; i < BATCH; i++)
            started += pthread_create(&threads[started], NULL, hot_request, &served) == 0;
        for (int i = 0; i < started; i++) {
            void *result = NULL;
            pthread_join(threads[i], &result);
            served += result == &served;
        }
    }
    printf("requests served: %d\n", served);
    return 0;
}
