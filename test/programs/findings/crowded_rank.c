/* Two ranks only compute, and as much. Rank 1 is slowed by sharing its CPU, and rank 0 shares its own only
 * while it waits in MPI, so that over the whole run both stand in line about as long. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>

#include "burn.h"

static volatile int is_done;

static void *compete(void *unused)
{
    while (!is_done)
        ;
    return unused;
}

/* The rank's turn among the CPUs that it may use. */
static void bind_to_one_cpu(int rank)
{
    cpu_set_t allowed, own;

    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&own);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && rank-- == 0)
            CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

HOT void compute(void)
{
    BURN(0.25);
}

int main(int count, char **words)
{
    enum { RIVALS = 3 };
    pthread_t rivals[RIVALS];
    int rank;

    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bind_to_one_cpu(rank);
    if (rank == 0)
        compute();
    for (int i = 0; i < RIVALS; i++)
        pthread_create(&rivals[i], NULL, compete, NULL);
    if (rank == 1)
        compute();
    MPI_Barrier(MPI_COMM_WORLD);
    is_done = 1;
    for (int i = 0; i < RIVALS; i++)
        pthread_join(rivals[i], NULL);
    return MPI_Finalize();
}
