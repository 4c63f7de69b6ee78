/* Another PMPI tool, which counts one call and communicates for itself. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int exchanges;

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag, void *in,
                 int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    exchanges++;
    return PMPI_Sendrecv(out, out_count, out_type, to, out_tag, in, in_count, in_type, from, in_tag, comm,
                         status);
}

/* Now and then, other threads get ahead between the end of a request and hotbin's seeing it. */
int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    static _Thread_local int waits;
    int result = PMPI_Wait(request, status);

    if (++waits % 101 == 0)
        usleep(100);
    return result;
}

int MPI_Finalize(void)
{
    int total, rank;

    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Reduce(&exchanges, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("the other tool saw %d\n", total);
    return PMPI_Finalize();
}
