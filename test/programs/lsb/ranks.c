/* usage: ranks [early|never|automatic|sync]. With any of these, MPI_Finalize comes before LSB_Finalize, which
 * "never" leaves out. "early" has LSB_Init before MPI_Init. "sync" prints, for each LSB_Sync, the rank, the
 * turn, the result and the time of day. It is both C and C++. */
#ifdef MPI_FIRST
#include <mpi.h>
#endif

#include <liblsb.h>

#ifndef MPI_FIRST
#include <mpi.h>
#endif
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

enum { WINDOW_US = 30000, TURNS = 7, LATE_TURN = 3, RESET_TURN = 4 };

static void synchronise(int rank)
{
    double missed[TURNS], seconds[TURNS];

    LSB_Sync_init(MPI_COMM_WORLD, WINDOW_US);
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn == LATE_TURN && rank == 1)
            usleep(3 * WINDOW_US);
        if (turn == RESET_TURN)
            LSB_Sync_reset(WINDOW_US);
        missed[turn] = LSB_Sync();
        seconds[turn] = clock_seconds(CLOCK_REALTIME);
    }
    LSB_Sync_reset(0);
    LSB_Sync();
    for (int turn = 0; turn < TURNS; turn++) {
        printf("%d %d %f %f\n", rank, turn, missed[turn], seconds[turn]);
        fflush(stdout);
    }
}

/* Rank R has R + 1 records of id 1, then more of id 2 than one message holds. */
static void measure(int rank)
{
    if (rank == 1)
        LSB_Set_Rparam_int("rank", rank);
    LSB_Set_Rparam_string("same", "for all");
    LSB_Set_Rparam_int("rank", rank);
    for (int i = 0; i <= rank; i++) {
        LSB_Res();
        LSB_Wait(100 * (rank + 1));
        printf("time %d %d %.3f\n", rank, i, LSB_Rec(1));
        fflush(stdout);
    }
    LSB_Flush();
    for (int i = 0; i < 2000; i++) {
        LSB_Set_Rparam_int("turn", i);
        LSB_Rec(2);
    }
}

int main(int argc, char **argv)
{
    const char *order = argc > 1 ? argv[1] : "";
    int rank, is_automatic = strcmp(order, "automatic") == 0;

    if (strcmp(order, "early") == 0)
        LSB_Init("job", 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(order, "early") != 0)
        LSB_Init("job", is_automatic);
    if (strcmp(order, "sync") == 0)
        synchronise(rank);
    else
        measure(rank);
    if (is_automatic)
        usleep(50000);
    if (!*order)
        LSB_Finalize();
    MPI_Finalize();
    if (strcmp(order, "never") != 0)
        LSB_Finalize();
    return 0;
}
