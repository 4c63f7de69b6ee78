/* Rank r reports r + 1 seconds for one region, and only rank 0 has another. Start-up is paused. */
#include <hotbin.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;

    hotbin_pause();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    hotbin_resume();
    hotbin_region_add("uneven", rank + 1);
    if (rank == 0)
        hotbin_region_add("first only", 6);
    for (int i = 0; i < 5; i++) {
        hotbin_region_begin("meet");
        MPI_Barrier(MPI_COMM_WORLD);
        hotbin_region_end("meet");
    }
    MPI_Finalize();
    return 0;
}
