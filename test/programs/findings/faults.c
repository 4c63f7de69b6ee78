/* One fault for each rule of the findings, chosen by the first argument. Built with MPI if WITH_MPI is set.
 */
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

HOT void planted(double seconds)
{
    BURN(seconds);
}

HOT void shared_work(double seconds)
{
    BURN(seconds);
}

#define EQUAL_PART(n) \
    HOT void part_##n(void) \
    { \
        BURN(0.015); \
    }
#define EACH_PART(do) \
    do \
    (0) do(1) do(2) do(3) do(4) do(5) do(6) do(7) do(8) do(9)
#define CALL_PART(n) part_##n();
EACH_PART(EQUAL_PART)

/* Repeats a statement for that much CPU time, and seldom reads the clock. */
#define REPEAT_FOR(seconds, batch) \
    for (double end_ = cpu_seconds() + (seconds); cpu_seconds() < end_;) \
        for (int i_ = 0; i_ < (batch); i_++)

static void flat(void)
{
    EACH_PART(CALL_PART)
}

static void hot(void)
{
    planted(0.2);
    shared_work(0.05);
}

HOT void allocate_often(void)
{
    REPEAT_FOR(0.2, 100000)
    {
        void *volatile block = malloc(2000);
        free(block);
    }
}

HOT void lock_often(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    REPEAT_FOR(0.2, 100000)
    {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

HOT void read_zeros(void)
{
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);

    REPEAT_FOR(0.3, 100)
    if (fd < 0 || read(fd, buffer, sizeof buffer) < 0)
        exit(1);
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

HOT void take_a_nap(void)
{
    pthread_t helper;

    pthread_create(&helper, NULL, sleep_for_ever, NULL);
    usleep(500000);
    __asm__ volatile("");
}

static void *work_beside(void *unused)
{
    shared_work(0.1);
    return unused;
}

static void run_threads(int others, double own_s)
{
    pthread_t threads[3];

    for (int i = 0; i < others; i++)
        pthread_create(&threads[i], NULL, work_beside, NULL);
    planted(own_s);
    for (int i = 0; i < others; i++)
        pthread_join(threads[i], NULL);
}

static void four_threads(void)
{
    run_threads(3, 0.1);
}

static void uneven_threads(void)
{
    run_threads(1, 0.4);
}

/* The rules for OpenMP and MPI read wall time, and a sleep lasts as long on a busy machine. */
static void balanced(void)
{
#pragma omp parallel num_threads(2)
    usleep(500000);
}

static void serial(void)
{
    double start = omp_get_wtime();

    planted(0.2);
    double serial_s = omp_get_wtime() - start;
#pragma omp parallel num_threads(2)
    usleep((useconds_t)(serial_s * 1e6));
    printf("%f %f\n", serial_s, omp_get_wtime() - start);
}

HOT void unequal(void)
{
#pragma omp parallel num_threads(2) /* line of unequal */
    usleep(omp_get_thread_num() ? 500000 : 100000);
}

HOT void in_turns(void)
{
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 2; turn++) {
        usleep(omp_get_thread_num() == turn ? 200000 : 0);
#pragma omp barrier
    }
}

HOT void queue_up(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        usleep(200000);
#pragma omp barrier
    }
}

HOT void tiny_regions(void)
{
    double end = omp_get_wtime() + 0.2;

    for (int i = 0; i < 1000 || omp_get_wtime() < end; i++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

#ifdef WITH_MPI
static int rank;

HOT void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* line of meet */
    __asm__ volatile("");
}

/* Prints how long the work took. */
static void late(void)
{
    double start = MPI_Wtime();

    if (rank == 1) {
        planted(0.4);
        printf("%f\n", MPI_Wtime() - start);
    }
    meet();
}

static void oversleeps(void)
{
    usleep(rank == 1 ? 400000 : 0);
    meet();
}

static void in_step(void)
{
    usleep(1200000);
    meet();
}

HOT void exchange(int bytes, int batch)
{
    static char out[1 << 20], in[1 << 20];

    REPEAT_FOR(0.5, batch)
    MPI_Sendrecv(out, bytes, MPI_BYTE, rank, 0, in, bytes, MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void small_messages(void)
{
    exchange(8, 10000);
}

static void large_messages(void)
{
    exchange(1 << 20, 10);
}
#endif

static void nothing(void)
{
}

#define MODE(name) \
    { \
#name, name \
    }

static const struct {
    const char *name;
    void (*run)(void);
} modes[] = {
    MODE(flat),       MODE(hot),          MODE(allocate_often), MODE(lock_often),     MODE(read_zeros),
    MODE(take_a_nap), MODE(four_threads), MODE(uneven_threads), MODE(balanced),       MODE(serial),
    MODE(unequal),    MODE(in_turns),     MODE(queue_up),       MODE(tiny_regions),   MODE(nothing),
#ifdef WITH_MPI
    MODE(late),       MODE(oversleeps),   MODE(in_step),        MODE(small_messages), MODE(large_messages),
#endif
};

int main(int count, char **words)
{
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
            if (strcmp(words[word], modes[i].name) == 0)
                modes[i].run();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
