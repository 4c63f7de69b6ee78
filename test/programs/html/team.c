/* Two threads with known, unequal work, inside marked regions. The argument is a region's name. */
#include <omp.h>

#include "burn.h"
#include "hotbin.h"

HOT void shared_leaf(double seconds)
{
    BURN(seconds); /* </script><img src=x onerror="alert(1)"> & the hot line */
}

HOT void first_only(void)
{
    shared_leaf(0.06);
    __asm__ volatile("");
}

HOT void second_only(void)
{
    BURN(0.01);
    shared_leaf(0.02);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    for (int step = 0; step < 8; step++) {
        hotbin_region_begin(argc > 1 ? argv[1] : "step");
#pragma omp parallel num_threads(2)
        (omp_get_thread_num() ? second_only : first_only)();
        hotbin_region_end(argc > 1 ? argv[1] : "step");
    }
    return 0;
}
