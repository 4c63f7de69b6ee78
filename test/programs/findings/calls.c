/* Nearly all of its time is in libm, called from one line. With -DWITH_MPI only rank 0 does that, and with an
 * argument the ranks wait for each other until they are killed. */
#include <math.h>
#include <signal.h>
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
    if (argc > 1) {
        /* From here, since starting MPI can take long on a busy machine. */
        timer_t timer;
        timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value = {1, 500000000}}, NULL);
        MPI_Recv(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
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
