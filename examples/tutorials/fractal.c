/* Draws half of the Mandelbrot set and shades it, in two parallel loops. One of them wastes its threads. */
#include <math.h>
#include <stdio.h>

enum { SIZE = 1200, LIMIT = 1000 };

static double picture[SIZE][SIZE];

static int escape_time(double real, double imaginary)
{
    int steps = 0;

    for (double x = 0, y = 0, next; steps < LIMIT && x * x + y * y < 4; x = next, steps++) {
        next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
    }
    return steps;
}

static void draw(void)
{
#pragma omp parallel for schedule(runtime)
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            picture[row][column] = escape_time(2.5 * column / SIZE - 2, 1.2 * row / SIZE);
}

static void shade(void)
{
#pragma omp parallel for
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            picture[row][column] = pow(log(1 + picture[row][column]), 0.7);
}

int main(void)
{
    draw();
    shade();
    printf("%g\n", picture[SIZE / 2][SIZE / 2]);
    return 0;
}
