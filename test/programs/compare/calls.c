/* usage: calls BARRIERS. Makes that many barriers, and one broadcast. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int value = 0;

    MPI_Init(&argc, &argv);
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
