// An application counts its own events with PAPI, then shuts the library down and carries on.
// build: -lpapi
// hot: hot_counted hot_after_shutdown
#include <papi.h>
#include <stdio.h>

#include "burn.h"

HOT void hot_counted(void)
{
    BURN(0.25);
}
HOT void hot_after_shutdown(void)
{
    BURN(0.25);
}

int main(void)
{
    int events = PAPI_NULL;
    long long ns = 0;

    printf("init: %d\n", PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    printf("create: %d\n", PAPI_create_eventset(&events));
    printf("add: %d\n", PAPI_add_named_event(events, "perf::TASK-CLOCK"));
    printf("start: %d\n", PAPI_start(events));
    hot_counted();
    printf("stop: %d\n", PAPI_stop(events, &ns));
    printf("counted the work: %d\n", ns > 150000000);
    PAPI_shutdown();
    hot_after_shutdown();
    return 0;
}
