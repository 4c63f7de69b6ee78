// Memory-conscious programs give their threads the smallest legal stack and use nearly all of it.
// build: -pthread -Wl,-z,now
// hot: hot_near_limit
#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include "burn.h"

/* Enough for the calls below; eager binding keeps the dynamic linker off this stack. */
enum { HEADROOM = 1024 };
static long stack_size;

HOT void hot_near_limit(volatile char *buffer)
{
    buffer[0] = 42;
    BURN(0.13);
}

static void *worker(void *intact)
{
    pthread_attr_t attr;
    void *base;
    size_t size;

    pthread_getattr_np(pthread_self(), &attr);
    pthread_attr_getstack(&attr, &base, &size);
    pthread_attr_destroy(&attr);

    /* Use only the amount that was asked for, even if more was granted. */
    long used = (char *)base + size - (char *)__builtin_frame_address(0);
    long spare = stack_size - used - HEADROOM;
    volatile char *buffer = alloca(spare > 0 ? spare : 1);
    hot_near_limit(buffer);
    *(int *)intact = buffer[0] == 42;
    return NULL;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_t threads[2];
    int intact[2] = {0, 0};

    stack_size = PTHREAD_STACK_MIN;
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, stack_size);
    for (int i = 0; i < 2; i++) {
        if (pthread_create(&threads[i], &attr, worker, &intact[i]) != 0) {
            puts("could not start a thread");
            return 1;
        }
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("buffers intact: %d of 2\n", intact[0] + intact[1]);
    return 0;
}
