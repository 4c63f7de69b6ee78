/* A child of the raw system call shares its parent's mapped profile. The parent makes two barriers and opens
 * two regions, and the child many more. */
#include <mpi.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__((noinline)) long step(int forks)
{
    long child = 1;

#pragma omp parallel num_threads(1)
    if (forks)
        child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    MPI_Barrier(MPI_COMM_SELF);
    return child;
}

int main(void)
{
    int status = 1;

    MPI_Init(NULL, NULL);
    step(0);
    if (step(1) == 0) {
        for (int i = 0; i < 10; i++)
            step(0);
#pragma omp parallel num_threads(1)
        MPI_Barrier(MPI_COMM_SELF);
        syscall(SYS_exit_group, 0);
    }
    wait(&status);
    return MPI_Finalize() || status;
}
