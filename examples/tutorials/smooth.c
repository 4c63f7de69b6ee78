/* Brightens a picture and sums its columns, as often as the argument says. One line is slow; -DFAST mends it.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 2048 };

static float picture[SIZE][SIZE], sums[SIZE];

static void brighten(void)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            picture[row][column] += (float)(row ^ column);
}

static void sum_columns(void)
{
#ifndef FAST
    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++)
            sums[column] = sqrtf(sums[column] + picture[row][column]);
#else
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            sums[column] = sqrtf(sums[column] + picture[row][column]);
#endif
}

int main(int argc, char **argv)
{
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 40; rounds > 0; rounds--) {
        brighten();
        sum_columns();
    }
    printf("%g\n", sums[SIZE / 2]);
    return 0;
}
