/* With -DLIBRARY, an MPI of no known ABI that prints what it is given; else a program that uses it. */
#include <stdio.h>

#include "burn.h"

int MPI_Init(int *argc, char ***argv);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
                 long l);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
                 long l)
{
    printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i, j, k, l);
    return 42;
}
#else
HOT void work(void)
{
    BURN(0.2);
}

int main(void)
{
    printf("%d\n", MPI_Init(NULL, NULL));
    printf("%d\n", MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1L << 40, 0));
    work();
    return 0;
}
#endif
