/* Plants one cause of time in MPI for each argument, in a function of that name. With CURED set, the cause is
 * gone. Rank 0 prints for each the seconds that it took, what it would have taken if every round were like
 * the median one, and by how much the ranks missed each other after their delays. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

enum { LARGE = 4 << 20, ROUNDS = 20, MAX_TIMED_TURNS = 400 };

static const double delay_s = 0.005;
static int rank, peer, delays, turns;
static double arrivals[2][ROUNDS], turns_s[MAX_TIMED_TURNS];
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
    arrivals[0][delays++] = clock_seconds(CLOCK_MONOTONIC);
}

#define PASS(send, bytes) \
    (rank == 0 ? send(out, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD) \
               : MPI_Recv(in, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE))
#define EXCHANGE(bytes) \
    MPI_Sendrecv(out, bytes, MPI_CHAR, peer, 0, in, bytes, MPI_CHAR, peer, 0, MPI_COMM_WORLD, \
                 MPI_STATUS_IGNORE)
#define START_EXCHANGE(bytes) \
    MPI_Request requests[2]; \
    MPI_Status statuses[2]; \
    MPI_Irecv(in, bytes, MPI_CHAR, peer, 0, MPI_COMM_WORLD, &requests[0]); \
    MPI_Isend(out, bytes, MPI_CHAR, peer, 0, MPI_COMM_WORLD, &requests[1])
#define SUM(bytes) MPI_Allreduce(out, in, (bytes) / 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD)
#define CAUSE(name, rounds, ...) \
    HOT void name(void) \
    { \
        for (int turn = 0; turn < (rounds); turn++) { \
            double began = (rounds) <= MAX_TIMED_TURNS ? MPI_Wtime() : 0; \
            __VA_ARGS__; \
            if ((rounds) <= MAX_TIMED_TURNS) \
                turns_s[turns++] = MPI_Wtime() - began; \
        } \
        __asm__ volatile(""); \
    }

/* clang-format off */
CAUSE(late_once, 1, delay(0, ROUNDS * delay_s); PASS(MPI_Send, 8))
CAUSE(late_sender, ROUNDS, delay(0, delay_s); PASS(MPI_Send, 8))
CAUSE(late_large_sender, ROUNDS, delay(0, delay_s); PASS(MPI_Send, LARGE / 4))
CAUSE(late_receiver, ROUNDS, delay(1, delay_s); PASS(MPI_Ssend, 8))
CAUSE(late_large_receiver, ROUNDS, delay(1, delay_s); PASS(MPI_Send, LARGE / 4))
CAUSE(late_for_waitall, ROUNDS, delay(0, delay_s); START_EXCHANGE(LARGE / 4); MPI_Waitall(2, requests, statuses))
CAUSE(late_for_isend, ROUNDS, delay(1, delay_s); MPI_Request request;
      if (rank == 0) MPI_Isend(out, LARGE, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
      else MPI_Irecv(in, LARGE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE))
CAUSE(late_for_sum, ROUNDS, delay(0, delay_s); SUM(LARGE / 4))
CAUSE(moving, ROUNDS, delay(turn % 2, delay_s); MPI_Barrier(MPI_COMM_WORLD))
CAUSE(moving_sender, ROUNDS, delay(turn % 2, delay_s);
      if (rank == turn % 2) MPI_Send(out, 8, MPI_CHAR, peer, 0, MPI_COMM_WORLD);
      else MPI_Recv(in, 8, MPI_CHAR, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE))
CAUSE(large, 100, PASS(MPI_Send, is_cured ? 8 : LARGE))
CAUSE(large_exchange, 200, EXCHANGE(is_cured ? 8 : LARGE))
CAUSE(large_of_many_sizes, 400, EXCHANGE(LARGE / 64 * (1 + turn * 37 % 64)))
CAUSE(large_waitall, 200, START_EXCHANGE(LARGE); MPI_Waitall(2, requests, statuses))
CAUSE(large_testall, 60, START_EXCHANGE(LARGE); for (int done = 0; !done;) MPI_Testall(2, requests, &done, statuses))
CAUSE(large_sum, 100, SUM(LARGE))
CAUSE(tiny, is_cured ? 400 : 2000000, EXCHANGE(is_cured ? 40000 : 8))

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

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void time_cause(const char *name, void (*plant)(void))
{
    double began = MPI_Wtime(), missed_s = 0;

    delays = turns = 0;
    plant();
    MPI_Barrier(MPI_COMM_WORLD);
    double took_s = MPI_Wtime() - began;
    MPI_Sendrecv(arrivals[0], delays, MPI_DOUBLE, peer, 0, arrivals[1], delays, MPI_DOUBLE, peer, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < delays; i++)
        missed_s += __builtin_fabs(arrivals[0][i] - arrivals[1][i]);
    qsort(turns_s, turns, sizeof *turns_s, compare);
    if (rank == 0)
        printf("%s %f %f %f\n", name, took_s, turns * turns_s[turns / 2], missed_s);
}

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
    MPI_Comm_size(MPI_COMM_WORLD, &peer);
    peer -= 1 + rank;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 1; i < argc; i++)
        for (size_t j = 0; j < sizeof causes / sizeof *causes; j++)
            if (strcmp(causes[j].name, argv[i]) == 0)
                time_cause(argv[i], causes[j].plant);
    return MPI_Finalize();
}
