/* Small MPI jobs, chosen by the first argument. */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define WORLD MPI_COMM_WORLD

static int rank, size;
static char out[1024], in[1024];

HOT void common_work(double seconds)
{
    BURN(seconds);
}

HOT void planted_slow_function(double seconds)
{
    BURN(seconds);
}

HOT void synchronise(void)
{
    MPI_Barrier(WORLD); /* everyone waits here */
    __asm__ volatile("");
}

static void ring(void)
{
    MPI_Sendrecv(out, 100 + rank, MPI_BYTE, (rank + 1) % size, 0, in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 0,
                 WORLD, MPI_STATUS_IGNORE);
}

static void hello(void)
{
    ring();
    if (rank == 0)
        printf("%d ranks\n", size);
}

/* Each rank prints its own time outside MPI, and the whole. */
static void imbalance(void)
{
    double start = clock_seconds(CLOCK_MONOTONIC), useful = 0;

    for (int step = 0; step < 3; step++) {
        useful -= clock_seconds(CLOCK_MONOTONIC);
        common_work(0.05);
        if (rank == 2)
            planted_slow_function(0.2);
        useful += clock_seconds(CLOCK_MONOTONIC);
        synchronise();
    }
    printf("%d %f %f\n", rank, useful, clock_seconds(CLOCK_MONOTONIC) - start);
}

static void pcontrol(void)
{
    MPI_Request request;

    ring();
    MPI_Irecv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &request);
    MPI_Pcontrol(0);
    MPI_Send(out, 7, MPI_BYTE, (rank + 1) % size, 1, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ring();
    planted_slow_function(0.2);
    MPI_Pcontrol(2);
    ring();
    MPI_Pcontrol(1);
    ring();
    common_work(0.1);
}

enum { THREADS = 4, MESSAGES = 20000, HANDED_OVER = 50 };

/* Requests come and go so fast that one thread gets the handle that another has just completed. */
static void *talk_to_self(void *argument)
{
    int tag = (int)(long)argument;
    char inbox[64];

    for (int i = 0; i < MESSAGES; i++) {
        MPI_Request receive, send;
        MPI_Issend(out, 1 + tag, MPI_BYTE, rank, tag, WORLD, &send);
        MPI_Irecv(inbox, sizeof inbox, MPI_BYTE, rank, tag, WORLD, &receive);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void *post_receives(void *requests)
{
    for (int i = 0; i < HANDED_OVER; i++)
        MPI_Irecv(in + 16 * i, 16, MPI_BYTE, rank, THREADS, WORLD, (MPI_Request *)requests + i);
    return NULL;
}

static void threads(void)
{
    MPI_Request requests[HANDED_OVER];
    pthread_t team[THREADS];

    /* The thread that posted these is gone when they complete. */
    pthread_create(team, NULL, post_receives, requests);
    pthread_join(team[0], NULL);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&team[i], NULL, talk_to_self, (void *)i);
    for (int i = 0; i < HANDED_OVER; i++)
        MPI_Send(out, 10, MPI_BYTE, rank, THREADS, WORLD);
    MPI_Waitall(HANDED_OVER, requests, (MPI_Status[HANDED_OVER]){0});
    for (int i = 0; i < THREADS; i++)
        pthread_join(team[i], NULL);
}

/* Rank 0 waits for a message that never comes, and rank 2 for both. */
HOT void leave_rank_1_alone(void)
{
    ring();
    common_work(0.1);
    synchronise();
    if (rank == 0)
        MPI_Recv(in, 1, MPI_BYTE, 1, 9, WORLD, MPI_STATUS_IGNORE); /* never returns */
    if (rank == 2)
        synchronise();
}

/* Until the test has seen the others arrive. */
static void hold_rank_1(void)
{
    while (rank == 1 && access("go", F_OK) != 0)
        usleep(20000);
}

static void hang(void)
{
    leave_rank_1_alone();
    hold_rank_1();
    if (rank == 1)
        MPI_Abort(WORLD, 7);
}

static void forks(void)
{
    ring();
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    ring();
}

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    longjmp(recovery, 1);
}

HOT void go_deeper(int levels)
{
    if (levels) {
        go_deeper(levels - 1);
    } else {
        common_work(0.2);
        ring();
    }
    __asm__ volatile("");
}

static void error_handler_jumps(void)
{
    MPI_Errhandler handler;

    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(recovery))
        MPI_Send(out, 1, MPI_BYTE, 77, 0, WORLD);
    go_deeper(20);
}

static MPI_Datatype pair_type;

static void *free_then_receive(void *unused)
{
    MPI_Datatype type = pair_type;

    MPI_Probe(rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_Recv(in, 2, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void free_during_call(void)
{
    pthread_t other;

    MPI_Type_contiguous(2, MPI_INT, &pair_type);
    MPI_Type_commit(&pair_type);
    pthread_create(&other, NULL, free_then_receive, NULL);
    MPI_Ssend(out, 1, pair_type, rank, 0, WORLD);
    pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"hello", hello},
                     {"imbalance", imbalance},
                     {"pcontrol", pcontrol},
                     {"threads", threads},
                     {"hang", hang},
                     {"late", hold_rank_1},
                     {"forks", forks},
                     {"jumps", error_handler_jumps},
                     {"threads-free", free_during_call}};
    int wanted = strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;

    MPI_Init_thread(&argc, &argv, wanted, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    MPI_Finalize();
    return provided < wanted;
}
