/* Runs a million empty parallel regions, and prints the nanoseconds of one in the median batch. */
#include <stdio.h>
#include <stdlib.h>

#include "median.h"

enum { BATCHES = 200, BATCH = 5000 };

int main(void)
{
    double took[BATCHES];

    for (int batch = 0; batch < BATCHES; batch++) {
        double start = clock_seconds(CLOCK_MONOTONIC);
        for (int i = 0; i < BATCH; i++) {
#pragma omp parallel num_threads(2)
            __asm__ volatile("");
        }
        took[batch] = clock_seconds(CLOCK_MONOTONIC) - start;
    }
    printf("%f\n", median(took, BATCHES) / BATCH * 1e9);
    return 0;
}
