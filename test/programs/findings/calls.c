/* Nearly all of its time is in libm, called from one line. With -DWITH_MPI only rank 0 does that, and with an
 * argument the ranks wait for each other for ever. */
#include <math.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "burn.h"

static volatile double sum;

HOT void write_output(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int i = 0; i < 100000; i++)
            sum += cos(1e9 * i); /* THE CALL */
}

int main(int argc, char **argv)
{
    int rank = 0;

#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1)
        MPI_Recv(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
    (void)argc, (void)argv;
    if (rank == 0)
        write_output(0.4);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
