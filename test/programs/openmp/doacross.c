/* Two threads take turns over ten rows of 20 ms, so together they wait for about 0.18 s. The nest is 13 loops
 * deep, which is more than any other entry point has arguments. */
#include <stdio.h>
#include <unistd.h>

#ifndef INDEX
#define INDEX int
#endif

#define ONCE(index) for (INDEX index = 0; (index) < one; (index)++) /* NOLINT: it declares the name. */

int main(int argc, char **argv)
{
    INDEX one = argc, rows = 10 * one;
    long total = 0;

    (void)argv;
    /* clang-format off */
#pragma omp parallel for ordered(13) schedule(static, 1) num_threads(2)
    for (INDEX row = 1; row <= rows; row++)
        ONCE(a) ONCE(b) ONCE(c) ONCE(d) ONCE(e) ONCE(f) ONCE(g) ONCE(h) ONCE(i) ONCE(j) ONCE(k) ONCE(l) {
#pragma omp ordered depend(sink : row - 1, a, b, c, d, e, f, g, h, i, j, k, l)
            usleep(20000);
            total = total * 2 + row;
#pragma omp ordered depend(source)
        }
    /* clang-format on */
    printf("%ld\n", total);
    return 0;
}
