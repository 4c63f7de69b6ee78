/* Prints nanoseconds, each the median of many batches: two reads of the cycle counter; then, without
 * and with hotbin's wrappers, a send to MPI_PROC_NULL, one of the three calls of an 8-byte message to
 * oneself, half an 8-byte round trip between two ranks, and a failed MPI_Test and MPI_Iprobe. With an
 * argument, it asks for MPI_THREAD_MULTIPLE.
 *
 * One process takes turns with both, batch by batch. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "median.h"

enum { BATCHES = 301, BATCH = 1000, NEVER_SENT = 1 };

struct calls {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *receive;
    __typeof__(MPI_Irecv) *start_receive;
    __typeof__(MPI_Wait) *wait;
    __typeof__(MPI_Test) *test;
    __typeof__(MPI_Iprobe) *probe;
};

static int rank;
static MPI_Request never;

/* Even dlsym leads to a wrapper, so the address comes from the library's file. */
static void *unwrapped(const char *wanted)
{
    Dl_info library;
    char line[4200], name[256];
    unsigned long offset = 0, found = 0;

    dladdr(dlsym(RTLD_DEFAULT, "MPI_Comm_rank"), &library);
    snprintf(line, sizeof line, "nm -D --defined-only '%s'", library.dli_fname);
    FILE *symbols = popen(line, "r"); /* NOLINT(cert-env33-c) */
    while (fgets(line, sizeof line, symbols))
        if (sscanf(line, "%lx %*c %255s", &offset, name) == 2 && strcmp(name, wanted) == 0)
            found = offset;
    pclose(symbols);
    return (char *)library.dli_fbase + found;
}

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

static void test_in_vain(const struct calls *mpi)
{
    int has_arrived;

    mpi->test(&never, &has_arrived, MPI_STATUS_IGNORE);
}

static void probe_in_vain(const struct calls *mpi)
{
    int has_arrived;

    mpi->probe(rank, NEVER_SENT, MPI_COMM_WORLD, &has_arrived, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const struct calls wrapped = {MPI_Send, MPI_Recv, MPI_Irecv, MPI_Wait, MPI_Test, MPI_Iprobe};
    const struct calls plain = {unwrapped("MPI_Send"), unwrapped("MPI_Recv"), unwrapped("MPI_Irecv"),
                                unwrapped("MPI_Wait"), unwrapped("MPI_Test"), unwrapped("MPI_Iprobe")};
    const struct {
        void (*step)(const struct calls *);
        const struct calls *calls;
        int parts;
    } kinds[] = {{read_clock_twice, NULL, 1}, {send_to_nobody, &plain, 1}, {send_to_nobody, &wrapped, 1},
                 {send_to_self, &plain, 3},   {send_to_self, &wrapped, 3}, {ping_pong, &plain, 2},
                 {ping_pong, &wrapped, 2},    {test_in_vain, &plain, 1},   {test_in_vain, &wrapped, 1},
                 {probe_in_vain, &plain, 1},  {probe_in_vain, &wrapped, 1}};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    static double took[KINDS][BATCHES];
    int level, nothing;

    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int kind = 0; kind < KINDS; kind++) {
            bool tests = kinds[kind].step == test_in_vain;
            if (tests)
                MPI_Irecv(&nothing, 1, MPI_INT, rank, NEVER_SENT, MPI_COMM_WORLD, &never);
            double start = clock_seconds(CLOCK_MONOTONIC);
            for (int i = 0; i < BATCH; i++)
                kinds[kind].step(kinds[kind].calls);
            took[kind][batch] = (clock_seconds(CLOCK_MONOTONIC) - start) / BATCH / kinds[kind].parts;
            if (tests) {
                MPI_Cancel(&never);
                MPI_Wait(&never, MPI_STATUS_IGNORE);
            }
        }
    }
    for (int kind = 0; kind < KINDS && rank == 0; kind++)
        printf("%f\n", median(took[kind], BATCHES) * 1e9);
    return MPI_Finalize();
}
