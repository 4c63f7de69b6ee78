/* Runs a million empty parallel regions, and prints the nanoseconds of one in the median batch. */
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

enum { BATCHES = 200, BATCH = 5000 };

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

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
    qsort(took, BATCHES, sizeof *took, compare);
    printf("%f\n", took[BATCHES / 2] / BATCH * 1e9);
    return 0;
}
