/* Prints the nanoseconds of one begin and end in the median batch, or with an argument those of two
 * readings of the monotonic clock. */
#include <hotbin.h>
#include <stdio.h>

#include "median.h"

enum { BATCHES = 1000, BATCH = 100000 };

int main(int argc, char **argv)
{
    static double took[BATCHES];
    int batches = argc > 1 ? BATCHES / 10 : BATCHES;
    struct timespec now;

    (void)argv;
    for (int batch = 0; batch < batches; batch++) {
        double start = clock_seconds(CLOCK_MONOTONIC);
        for (int i = 0; argc > 1 && i < 2 * BATCH; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
        for (int i = 0; argc == 1 && i < BATCH; i++) {
            hotbin_region_begin("time step");
            __asm__ volatile("" ::: "memory");
            hotbin_region_end("time step");
        }
        took[batch] = clock_seconds(CLOCK_MONOTONIC) - start;
    }
    printf("%f\n", median(took, batches) / BATCH * 1e9);
    return 0;
}
