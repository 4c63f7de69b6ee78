/* Prints nanoseconds, each the median of many batches: two reads of the cycle counter; then, without
 * and with hotbin's wrappers, a send to MPI_PROC_NULL, one of the three calls of an 8-byte message to
 * oneself, and half an 8-byte round trip between two ranks.
 *
 * dlsym does not find the wrappers, so one process can take turns with both, batch by batch. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#include "median.h"

enum { BATCHES = 301, BATCH = 1000 };

struct calls {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *receive;
    __typeof__(MPI_Irecv) *start_receive;
    __typeof__(MPI_Wait) *wait;
};

static int rank;

static void read_clock_twice(const struct calls *unused)
{
    volatile unsigned long long first = __builtin_ia32_rdtsc(), second = __builtin_ia32_rdtsc();

    (void)unused, (void)first, (void)second;
}

static void send_to_nobody(const struct calls *mpi)
{
    mpi->send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void send_to_self(const struct calls *mpi)
{
    double out = 0, in;
    MPI_Request request;

    mpi->start_receive(&in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &request);
    mpi->send(&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
    mpi->wait(&request, MPI_STATUS_IGNORE);
}

static void ping_pong(const struct calls *mpi)
{
    double ball = 0;

    if (rank == 0)
        mpi->send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    mpi->receive(&ball, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        mpi->send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    const struct calls wrapped = {MPI_Send, MPI_Recv, MPI_Irecv, MPI_Wait};
    const struct calls plain = {dlsym(RTLD_DEFAULT, "MPI_Send"), dlsym(RTLD_DEFAULT, "MPI_Recv"),
                                dlsym(RTLD_DEFAULT, "MPI_Irecv"), dlsym(RTLD_DEFAULT, "MPI_Wait")};
    const struct {
        void (*step)(const struct calls *);
        const struct calls *calls;
        int parts;
    } kinds[] = {{read_clock_twice, NULL, 1}, {send_to_nobody, &plain, 1}, {send_to_nobody, &wrapped, 1},
                 {send_to_self, &plain, 3},   {send_to_self, &wrapped, 3}, {ping_pong, &plain, 2},
                 {ping_pong, &wrapped, 2}};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    static double took[KINDS][BATCHES];

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int kind = 0; kind < KINDS; kind++) {
            double start = clock_seconds(CLOCK_MONOTONIC);
            for (int i = 0; i < BATCH; i++)
                kinds[kind].step(kinds[kind].calls);
            took[kind][batch] = (clock_seconds(CLOCK_MONOTONIC) - start) / BATCH / kinds[kind].parts;
        }
    }
    for (int kind = 0; kind < KINDS && rank == 0; kind++)
        printf("%f\n", median(took[kind], BATCHES) * 1e9);
    return MPI_Finalize();
}
