// A few calls with known traffic on two ranks. binding.F90 and binding.py make the same ones.
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#include <vector>

/* GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short. */
#pragma GCC diagnostic ignored "-Wstringop-overflow"

int main(int argc, char **argv)
{
    const MPI_Comm world = MPI_COMM_WORLD;
    std::vector<int> inbox(100), outbox(100, 1);
    MPI_Request requests[2];
    MPI_File file;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    for (int step = 0; step < 3; step++) {
        MPI_Irecv(inbox.data(), 100, MPI_INT, MPI_ANY_SOURCE, 0, world, &requests[0]);
        MPI_Isend(outbox.data(), 10, MPI_INT, 1 - rank, 0, world, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    if (rank == 0)
        MPI_Send(outbox.data(), 5, MPI_INT, 1, 0, world);
    else
        MPI_Recv(inbox.data(), 100, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, inbox.data(), 4, MPI_INT, world);
    MPI_Allreduce(outbox.data(), inbox.data(), 2, MPI_INT, MPI_SUM, world);
    MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_all(file, outbox.data(), 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Finalize();
    return inbox[0] != 2;
}
