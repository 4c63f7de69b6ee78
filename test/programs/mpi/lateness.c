/* Plants one cause of time in MPI for each argument, in a function of that name. With CURED set, the cause is
 * gone. Rank 0 prints the seconds that all of it took. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

enum { LARGE = 4 << 20, ROUNDS = 20 };

static const double delay_s = 0.005;
static int rank;
static bool is_cured;
static char *out, *in;

/* In wall time, so that a busy machine changes nothing. */
HOT void work(double seconds)
{
    for (double end = clock_seconds(CLOCK_MONOTONIC) + seconds; clock_seconds(CLOCK_MONOTONIC) < end;)
        for (int i = 0; i < 2000; i++)
            __asm__ volatile("");
}

/* The cure shares the work between both ranks. */
static void delay(int late_rank, double seconds)
{
    work(is_cured ? seconds / 2 : rank == late_rank ? seconds : 0);
}

#define PASS(send, bytes) \
    (rank == 0 ? send(out, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD) \
               : MPI_Recv(in, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE))
#define EXCHANGE(bytes) \
    MPI_Sendrecv(out, bytes, MPI_CHAR, !rank, 0, in, bytes, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, \
                 MPI_STATUS_IGNORE)
#define START_EXCHANGE(bytes) \
    MPI_Request requests[2]; \
    MPI_Status statuses[2]; \
    MPI_Irecv(in, bytes, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, &requests[0]); \
    MPI_Isend(out, bytes, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, &requests[1])
#define SUM(bytes) MPI_Allreduce(out, in, (bytes) / 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD)
#define CAUSE(name, rounds, ...) \
    HOT void name(void) \
    { \
        for (int turn = 0; turn < (rounds); turn++) { \
            __VA_ARGS__; \
        } \
        __asm__ volatile(""); \
    }

/* clang-format off */
CAUSE(late_once, 1, delay(0, ROUNDS * delay_s); PASS(MPI_Send, 8))
CAUSE(late_sender, ROUNDS, delay(0, delay_s); PASS(MPI_Send, 8))
CAUSE(late_large_sender, ROUNDS, delay(0, delay_s); PASS(MPI_Send, LARGE))
CAUSE(late_receiver, ROUNDS, delay(1, delay_s); PASS(MPI_Ssend, 8))
CAUSE(late_large_receiver, ROUNDS, delay(1, delay_s); PASS(MPI_Send, LARGE))
CAUSE(late_for_waitall, ROUNDS, delay(0, delay_s); START_EXCHANGE(LARGE); MPI_Waitall(2, requests, statuses))
CAUSE(late_for_isend, ROUNDS, delay(1, delay_s); MPI_Request request;
      if (rank == 0) MPI_Isend(out, LARGE, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
      else MPI_Irecv(in, LARGE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE))
CAUSE(late_for_sum, ROUNDS, delay(0, delay_s); SUM(LARGE / 4))
CAUSE(moving, ROUNDS, delay(turn % 2, delay_s); MPI_Barrier(MPI_COMM_WORLD))
CAUSE(moving_sender, ROUNDS, delay(turn % 2, delay_s);
      if (rank == turn % 2) MPI_Send(out, 8, MPI_CHAR, !rank, 0, MPI_COMM_WORLD);
      else MPI_Recv(in, 8, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE))
CAUSE(large, 200, PASS(MPI_Send, is_cured ? 8 : LARGE))
CAUSE(large_exchange, 200, EXCHANGE(is_cured ? 8 : LARGE))
CAUSE(large_of_many_sizes, 400, EXCHANGE(LARGE / 64 * (1 + turn * 37 % 64)))
CAUSE(large_waitall, 200, START_EXCHANGE(LARGE); MPI_Waitall(2, requests, statuses))
CAUSE(large_testall, 200, START_EXCHANGE(LARGE); for (int done = 0; !done;) MPI_Testall(2, requests, &done, statuses))
CAUSE(large_sum, 100, SUM(LARGE))
CAUSE(tiny, is_cured ? 100 : 400000, EXCHANGE(is_cured ? 32000 : 8))

#define ROW(name) {#name, name}
static const struct {
    const char *name;
    void (*plant)(void);
} causes[] = {
    ROW(late_once), ROW(late_sender), ROW(late_large_sender), ROW(late_receiver), ROW(late_large_receiver),
    ROW(late_for_waitall), ROW(late_for_isend), ROW(late_for_sum), ROW(moving), ROW(moving_sender), ROW(large),
    ROW(large_exchange), ROW(large_of_many_sizes), ROW(large_waitall), ROW(large_testall), ROW(large_sum),
    ROW(tiny),
};
/* clang-format on */

int main(int argc, char **argv)
{
    is_cured = getenv("CURED");
    /* A program that plants nothing has no use for MPI. */
    if (is_cured && argc == 1)
        return 0;
    out = memset(malloc(LARGE), 1, LARGE);
    in = memset(malloc(LARGE), 1, LARGE);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double began = MPI_Wtime();
    for (int i = 1; i < argc; i++) {
        for (size_t j = 0; j < sizeof causes / sizeof *causes; j++)
            if (strcmp(causes[j].name, argv[i]) == 0)
                causes[j].plant();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%f\n", MPI_Wtime() - began);
    return MPI_Finalize();
}
