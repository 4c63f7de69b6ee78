/* Counts with its own PAPI, before, during and after a measurement. */
#include <liblsb.h>
#include <papi.h>
#include <stdio.h>

#include "burn.h"

int main(void)
{
    int events = PAPI_NULL;
    long long ns = 0;

    LSB_Init("papi", 0);
    printf("%d ", PAPI_is_initialized());
    printf("%d ", PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT);
    printf("%d ", PAPI_create_eventset(&events));
    printf("%d ", PAPI_add_named_event(events, "perf::TASK-CLOCK"));
    printf("%d ", PAPI_start(events));
    BURN(0.02);
    LSB_Rec(1);
    printf("%d ", PAPI_stop(events, &ns));
    PAPI_shutdown();
    BURN(0.02);
    LSB_Rec(2);
    LSB_Finalize();
    printf("%d\n", ns < 15000000);
    return 0;
}
