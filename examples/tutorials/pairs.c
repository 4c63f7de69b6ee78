/* Counts pairs of close points. Each rank gets as many rows, but the early rows are longer. With an argument,
 * the ranks take rows in turn instead. */
#include <mpi.h>
#include <stdio.h>

enum { POINTS = 60000 };

static float points[POINTS];

static long count_close(int row)
{
    long count = 0;

    for (int other = row + 1; other < POINTS; other++)
        count += (points[row] - points[other]) * (points[row] - points[other]) < 1;
    return count;
}

int main(int argc, char **argv)
{
    long own = 0, all = 0;
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < POINTS; i++)
        points[i] = (float)(i * 7919 % 1000);
    for (int row = 0; row < POINTS; row++)
        if (rank == (argc > 1 ? row % ranks : row * ranks / POINTS))
            own += count_close(row);
    MPI_Allreduce(&own, &all, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%ld pairs\n", all);
    MPI_Finalize();
    return 0;
}
