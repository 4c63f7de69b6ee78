/* Rank 1 comes to LSB_Finalize only once rank 0's own file has its record, and keeps a copy as "seen". */
#include <liblsb.h>
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct stat status;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    LSB_Init("job", 0);
    LSB_Rec(7);
    while (rank == 1 &&
           (stat("lsb.job.r0", &status) != 0 || !status.st_size || link("lsb.job.r0", "seen") != 0))
        usleep(10000);
    LSB_Finalize();
    return MPI_Finalize();
}
