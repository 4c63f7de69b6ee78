/* usage: threads plain|papi
 * Prints the microseconds to start and join a thread. With `papi`, each sets up its own eventset. */
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "burn.h"

enum { THREADS = 1500 };
static int code;

static void do_nothing()
{
}

static void *run(void *uses_papi)
{
    int events = PAPI_NULL;

    if (!uses_papi)
        return NULL;
    PAPI_register_thread();
    PAPI_create_eventset(&events);
    PAPI_add_event(events, code);
    PAPI_overflow(events, code, 5000000, 0, do_nothing);
    PAPI_start(events);
    PAPI_stop(events, NULL);
    PAPI_cleanup_eventset(events);
    PAPI_destroy_eventset(&events);
    PAPI_unregister_thread();
    return NULL;
}

int main(int argc, char **argv)
{
    void *uses_papi = argc > 1 && strcmp(argv[1], "papi") == 0 ? argv : NULL;

    if (uses_papi && (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
                      PAPI_thread_init(pthread_self) || PAPI_event_name_to_code("perf::TASK-CLOCK", &code)))
        return 1;
    double start = clock_seconds(CLOCK_MONOTONIC);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run, uses_papi);
        pthread_join(thread, NULL);
    }
    printf("%f\n", (clock_seconds(CLOCK_MONOTONIC) - start) / THREADS * 1e6);
    return 0;
}
