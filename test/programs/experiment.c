/* usage: experiment MILLISECONDS
 * Spends that much CPU time in `inside`, as four executions of the region "step", and as much in `outside`.
 */
#include <hotbin.h>
#include <stdlib.h>

#define BURN_STEP 50000
#include "burn.h"

HOT void inside(double seconds)
{
    BURN(seconds);
}

HOT void outside(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    enum { STEPS = 4 };
    double seconds = argc > 1 ? strtod(argv[1], NULL) / 1000 : 0;

    for (int i = 0; i < STEPS; i++) {
        hotbin_region_begin("step");
        inside(seconds / STEPS);
        hotbin_region_end("step");
        outside(seconds / STEPS);
    }
    return 0;
}
