/* usage: mpi_calls clock|null|self|pingpong
 * Prints nanoseconds, as the best of many batches: for two reads of the cycle counter; for a send to
 * MPI_PROC_NULL; per call of an 8-byte message to oneself; or for half an 8-byte round trip. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "burn.h"

enum { BATCHES = 60, BATCH = 3000 };
static int rank;

static void read_clock_twice(void)
{
    volatile unsigned long long first = __builtin_ia32_rdtsc(), second = __builtin_ia32_rdtsc();

    (void)first, (void)second;
}

static void send_to_nobody(void)
{
    MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void send_to_self(void)
{
    double out = 0, in;
    MPI_Request request;

    MPI_Irecv(&in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ping_pong(void)
{
    double ball = 0;

    if (rank == 0)
        MPI_Send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&ball, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static double best_ns(void (*step)(void))
{
    double best = 1;

    for (int batch = 0; batch < BATCHES; batch++) {
        double start = clock_seconds(CLOCK_MONOTONIC);
        for (int i = 0; i < BATCH; i++)
            step();
        double took = clock_seconds(CLOCK_MONOTONIC) - start;
        best = took < best ? took : best;
    }
    return best / BATCH * 1e9;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(void);
        int parts;
    } kinds[] = {{"clock", read_clock_twice, 1},
                 {"null", send_to_nobody, 1},
                 {"self", send_to_self, 3},
                 {"pingpong", ping_pong, 2}};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof *kinds; i++) {
        double ns = strcmp(argv[1], kinds[i].name) == 0 ? best_ns(kinds[i].step) / kinds[i].parts : 0;
        if (ns > 0 && rank == 0)
            printf("%f\n", ns);
    }
    return MPI_Finalize();
}
