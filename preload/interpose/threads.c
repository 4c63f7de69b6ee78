/* The ways to start a thread. */
#include "preload/core/threads.h"

#include <pthread.h>
#include <threads.h>

#include "preload/core/process.h"
#include "preload/interpose/next.h"

/* These end in a tail call, so the host's routine has all of its stack and no frame of ours. */
static void *run_posix_thread(void *argument)
{
    struct sampled_thread *thread = argument;

    thread_begin(thread);
    return thread->routine(thread->argument);
}

static int run_c11_thread(void *argument)
{
    struct sampled_thread *thread = argument;

    thread_begin(thread);
    return ((thrd_start_t)(void *)thread->routine)(thread->argument);
}

static size_t stack_bytes_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t bytes = 0;

    if (attributes) {
        pthread_attr_getstacksize(attributes, &bytes);
    } else if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &bytes);
        pthread_attr_destroy(&defaults);
    }
    return bytes;
}

EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument)
{
    if (!process_is_profiled())
        return NEXT(pthread_create)(id, attributes, routine, argument);
    struct sampled_thread *thread = thread_prepare(routine, argument, stack_bytes_of(attributes));
    int error =
        NEXT(pthread_create)(id, attributes, thread ? run_posix_thread : routine, thread ? thread : argument);
    thread_was_created(thread, error == 0);
    return error;
}

EXPORT int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
    if (!process_is_profiled())
        return NEXT(thrd_create)(id, routine, argument);
    struct sampled_thread *thread = thread_prepare((void *)routine, argument, stack_bytes_of(NULL));
    int result = NEXT(thrd_create)(id, thread ? run_c11_thread : routine, thread ? thread : argument);
    thread_was_created(thread, result == thrd_success);
    return result;
}
