/* Rank 1 computes longer than the others, each rank sends 10 messages of 1 KiB times its number plus one to
 * the next, and all wander through hundreds of call paths. */
#include <mpi.h>

#include "burn.h"

HOT void everywhere(void)
{
    BURN(0.05);
}

HOT void only_on_rank_1(void)
{
    BURN(0.2);
}

static void wander(unsigned long turns, int depth);

#define STOP(name) \
    static HOT void name(unsigned long turns, int depth) \
    { \
        for (int i = 0; !depth && i < 20000; i++) \
            __asm__ volatile(""); \
        if (depth) \
            wander(turns, depth - 1); \
        __asm__ volatile(""); \
    }
#define NAME(name) name,
#define FOUR(each, stem) each(stem##0) each(stem##1) each(stem##2) each(stem##3)
#define SIXTEEN(each, stem) FOUR(each, stem##0) FOUR(each, stem##1) FOUR(each, stem##2) FOUR(each, stem##3)
#define ALL(each) SIXTEEN(each, stop_a) SIXTEEN(each, stop_b) SIXTEEN(each, stop_c) SIXTEEN(each, stop_d)

ALL(STOP)

static void wander(unsigned long turns, int depth)
{
    static void (*const stops[])(unsigned long, int) = {ALL(NAME)};
    const unsigned long count = sizeof stops / sizeof *stops;

    stops[(turns >> 56) % count](turns << 8, depth);
}

int main(int argc, char **argv)
{
    static char out[1 << 16], in[1 << 16];
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < 10; i++)
        MPI_Sendrecv(out, 1024 * (rank + 1), MPI_CHAR, (rank + 1) % size, 0, in, sizeof in, MPI_CHAR,
                     MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    everywhere();
    if (rank == 1)
        only_on_rank_1();
    unsigned long turns = rank;
    for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;)
        for (int i = 0; i < 500; i++)
            wander(turns = turns * 6364136223846793005UL + 1442695040888963407UL, 2);
    MPI_Finalize();
    return 0;
}
