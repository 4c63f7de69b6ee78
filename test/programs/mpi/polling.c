/* Rank 1 waits for rank 0 in each of the ways that the arguments name, and prints for each the seconds that
 * it took, those of them that it worked, and its number of polls. The first argument is rank 0's delay. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

enum { NEVER_SENT = 99, LARGE_BYTES = 32 << 20 };

static MPI_Request requests[2];
static MPI_Win window;
static MPI_Group other_rank;
static int values[2], done, place, places[2];
static long polls;
static double delay_s, worked_s;
static char large[LARGE_BYTES];

static double now(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

/* In wall time, so that a busy machine changes nothing. */
HOT void work(double seconds)
{
    double began = now(), ended;

    while ((ended = now()) < began + seconds)
        for (int i = 0; i < (seconds > 1e-5 ? 2000 : 100); i++)
            __asm__ volatile("");
    worked_s += ended - began;
}

/* Between 0.1 and 0.4 microseconds. */
HOT void calculate(void)
{
    for (int i = 0; i < 600; i++)
        __asm__ volatile("");
}

static void back_off(void)
{
    for (int i = 0; i < 200; i++)
#ifdef __x86_64__
        __asm__ volatile("pause");
#else
        __asm__ volatile("isb");
#endif
}

static void expect(int tag)
{
    MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[tag]);
}

#define UNTIL_DONE for (done = 0; !done; polls++)
#define TEST(request, flag) MPI_Test(request, flag, MPI_STATUS_IGNORE)
#define RECEIVE() MPI_Recv(values, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)

/* The statement at the end keeps the last call from becoming a jump. */
#define WAY(name, ...) \
    HOT void name(void) \
    { \
        __VA_ARGS__; \
        __asm__ volatile(""); \
    }
#define TESTING(name, between) \
    WAY( \
        name, expect(0); UNTIL_DONE { \
            between; \
            TEST(requests, &done); \
        })

HOT int by_helper(void)
{
    int has_arrived;

    TEST(requests, &has_arrived);
    return has_arrived;
}

HOT void *by_threads(void *request)
{
    long count = 0;

    for (int has_arrived = 0; !has_arrived; count++)
        TEST(request, &has_arrived);
    __atomic_add_fetch(&polls, count, __ATOMIC_RELAXED);
    return NULL;
}

/* clang-format off */
WAY(by_recv, RECEIVE())
WAY(by_wait, expect(0); MPI_Wait(requests, MPI_STATUS_IGNORE))
TESTING(by_test, )
TESTING(by_wtime, MPI_Wtime())
TESTING(by_yield, sched_yield())
TESTING(by_usleep, usleep(1))
TESTING(by_nanosleep, nanosleep(&(struct timespec){0, 1000000}, NULL))
TESTING(by_pause, back_off())
TESTING(by_arithmetic, calculate())
TESTING(by_work_1us, work(1e-6))
TESTING(by_work_30us, work(30e-6))
TESTING(by_work_2ms, work(2e-3))
TESTING(by_bursts, if (polls % 200 == 0) work(200e-6))
TESTING(by_work_and_sleep, work(1e-3); usleep(1000))
WAY(by_testall, expect(0); UNTIL_DONE MPI_Testall(1, requests, &done, (MPI_Status[1]){0}))
WAY(by_testany, expect(0); UNTIL_DONE MPI_Testany(1, requests, &place, &done, MPI_STATUS_IGNORE))
WAY(by_testsome, expect(0); UNTIL_DONE MPI_Testsome(1, requests, &done, places, (MPI_Status[1]){0}))
WAY(by_iprobe, UNTIL_DONE MPI_Iprobe(0, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE); RECEIVE())
WAY(by_improbe, MPI_Message message;
    UNTIL_DONE MPI_Improbe(0, 0, MPI_COMM_WORLD, &done, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(values, 1, MPI_INT, &message, MPI_STATUS_IGNORE))
WAY(by_status, expect(0); UNTIL_DONE MPI_Request_get_status(*requests, &done, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE))
WAY(by_several, expect(0); requests[1] = MPI_REQUEST_NULL;
    UNTIL_DONE {
        MPI_Iprobe(0, NEVER_SENT, MPI_COMM_WORLD, &place, MPI_STATUS_IGNORE);
        TEST(&requests[0], &done);
        TEST(&requests[1], &place);
        polls += 2;
    })
WAY(through_helper, expect(0); UNTIL_DONE done = by_helper())
WAY(by_ibarrier, MPI_Ibarrier(MPI_COMM_WORLD, requests); UNTIL_DONE TEST(requests, &done))
WAY(by_window, MPI_Win_post(other_rank, 0, window); UNTIL_DONE MPI_Win_test(window, &done))
WAY(by_large, MPI_Irecv(large, LARGE_BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, requests);
    UNTIL_DONE MPI_Testall(1, requests, &done, (MPI_Status[1]){0}))
WAY(through_threads, pthread_t thread; expect(0); expect(1);
    pthread_create(&thread, NULL, by_threads, &requests[1]); by_threads(&requests[0]); pthread_join(thread, NULL))
WAY(by_giving_up, for (; polls < 1000; polls++) MPI_Iprobe(0, NEVER_SENT, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
    work(delay_s); RECEIVE())
WAY(beside_listener, pthread_t thread; expect(0);
    pthread_create(&thread, NULL, by_threads, requests); work(delay_s); pthread_join(thread, NULL))
#if MPI_VERSION >= 4
WAY(by_parrived, MPI_Precv_init(values, 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
    MPI_Start(requests); UNTIL_DONE MPI_Parrived(*requests, 0, &done);
    MPI_Wait(requests, MPI_STATUS_IGNORE); MPI_Request_free(requests))
#endif

#define ROW(name) {#name, name}
static const struct {
    const char *name;
    void (*wait)(void);
} ways[] = {
    ROW(by_recv), ROW(by_wait), ROW(by_test), ROW(by_wtime), ROW(by_yield), ROW(by_usleep), ROW(by_nanosleep),
    ROW(by_work_1us), ROW(by_work_30us), ROW(by_work_2ms), ROW(by_bursts), ROW(by_work_and_sleep),
    ROW(by_testall), ROW(by_testany), ROW(by_testsome), ROW(by_iprobe), ROW(by_improbe), ROW(by_status),
    ROW(by_several), ROW(through_helper), ROW(by_ibarrier), ROW(by_window), ROW(by_large), ROW(through_threads),
    ROW(by_giving_up), ROW(beside_listener), ROW(by_pause), ROW(by_arithmetic),
#if MPI_VERSION >= 4
    ROW(by_parrived),
#endif
};
/* clang-format on */

static void answer(const char *way)
{
    if (strcmp(way, "by_ibarrier") == 0) {
        MPI_Ibarrier(MPI_COMM_WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "by_window") == 0) {
        MPI_Win_start(other_rank, 0, window);
        MPI_Win_complete(window);
    } else if (strcmp(way, "by_large") == 0) {
        MPI_Send(large, LARGE_BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
#if MPI_VERSION >= 4
    } else if (strcmp(way, "by_parrived") == 0) {
        MPI_Psend_init(values, 1, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
        MPI_Start(requests);
        MPI_Pready(0, *requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Request_free(requests);
#endif
    } else {
        for (int tag = strcmp(way, "through_threads") == 0; tag >= 0; tag--)
            MPI_Send(values, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
    }
}

static void time_way(const char *name)
{
    double began = now();

    polls = 0;
    worked_s = 0;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(ways[i].name, name) == 0)
            ways[i].wait();
    printf("%s %f %f %ld\n", name, now() - began, worked_s, polls);
}

/* With KILL set, rank 0 kills the other instead of answering. */
int main(int argc, char **argv)
{
    int rank, level, pid = getpid();
    MPI_Group world;

    MPI_Init_thread(&argc, &argv, getenv("THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){!rank}, &other_rank);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &window);
    MPI_Bcast(&pid, 1, MPI_INT, 1, MPI_COMM_WORLD);
    delay_s = strtod(argv[1], NULL);
    for (int i = 2; i < argc; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 1) {
            time_way(argv[i]);
            continue;
        }
        work(delay_s);
        if (getenv("KILL")) {
            kill(pid, SIGKILL);
            raise(SIGKILL);
        }
        answer(argv[i]);
    }
    MPI_Win_free(&window);
    return MPI_Finalize();
}
