/* Another tool's preloaded library. It computes before main, and counts the threads that the program starts.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "burn.h"

static int threads;

HOT __attribute__((constructor)) void hot_other_start(void)
{
    BURN(0.1);
}
int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
    threads++;
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(id, attributes, routine,
                                                                             argument);
}

__attribute__((destructor)) static void report(void)
{
    if (threads)
        printf("the other library saw %d threads\n", threads);
}
