/* A fault, chosen by the first argument, and with a second argument the same program cured of it. Prints how
 * long it took. Work goes by the wall clock, so that it lasts as long on a busy machine. */
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

#define REPEAT_FOR(seconds, batch) \
    for (double end_ = omp_get_wtime() + (seconds); omp_get_wtime() < end_;) \
        for (int i_ = 0; i_ < (batch); i_++)

static bool is_cured;

HOT void cause(double seconds)
{
    REPEAT_FOR(is_cured ? 0 : seconds, 100000) __asm__ volatile("");
}

HOT void rest(double seconds)
{
    REPEAT_FOR(seconds, 100000) __asm__ volatile("");
}

static void beside(void *(*routine)(void *), void (*own)(void))
{
    pthread_t thread;

    pthread_create(&thread, NULL, routine, NULL);
    own();
    pthread_join(thread, NULL);
}

static void serial_function(void)
{
#pragma omp parallel num_threads(2)
    rest(0.05);
    cause(0.4);
#pragma omp parallel num_threads(2)
    rest(0.05);
}

static void on_all_threads(void)
{
#pragma omp parallel num_threads(2)
    {
        cause(0.4);
        rest(0.1);
    }
}

/* The other thread then holds the region up. */
static void on_the_longer_thread(void)
{
#pragma omp parallel num_threads(2)
    (omp_get_thread_num() ? cause : rest)(omp_get_thread_num() ? 0.7 : 0.25);
}

static void in_turns(void)
{
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 4; turn++) {
        cause(turn % 2 == omp_get_thread_num() ? 0.1 : 0);
#pragma omp barrier
    }
}

static atomic_bool is_done;

static void *yield_until_done(void *unused)
{
    while (!is_done)
        sched_yield();
    return unused;
}

static void cause_then_done(void)
{
    cause(0.4);
    is_done = true;
}

static void beside_a_pool(void)
{
    beside(yield_until_done, cause_then_done);
}

static void *rest_briefly(void *unused)
{
    rest(0.15);
    return unused;
}

static void allocate(void)
{
    REPEAT_FOR(is_cured ? 0 : 0.6, 10000)
    {
        void *volatile block = malloc(2000);
        free(block);
    }
    rest(0.15);
}

static void allocator(void)
{
    beside(rest_briefly, allocate);
}

static void *nothing(void *unused)
{
    return unused;
}

/* Until a process has started a thread, libc's locks cost no more than the loop around them. */
static void locks(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;

    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
    REPEAT_FOR(is_cured ? 0 : 0.4, 10000)
    {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static void read_zeros(void)
{
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);

    REPEAT_FOR(is_cured ? 0 : 0.5, 10)
    if (fd < 0 || read(fd, buffer, sizeof buffer) < 0)
        exit(1);
    rest(0.15);
}

static void kernel(void)
{
    beside(rest_briefly, read_zeros);
}

static void waiting(void)
{
    rest(0.1);
    usleep(is_cured ? 0 : 400000);
}

static void *lesser_share(void *unused)
{
    rest(is_cured ? 0.4 : 0.18);
    return unused;
}

static void greater_share(void)
{
    rest(is_cured ? 0.4 : 0.62);
}

static void uneven_threads(void)
{
    beside(lesser_share, greater_share);
}

static void serial(void)
{
    rest(is_cured ? 0 : 0.4);
#pragma omp parallel num_threads(2)
    usleep(is_cured ? 300000 : 100000);
}

static void openmp_imbalance(void)
{
#pragma omp parallel num_threads(2)
    usleep(is_cured ? 250000 : omp_get_thread_num() ? 450000 : 50000);
}

static void openmp_barriers(void)
{
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 2; turn++) {
        usleep(is_cured ? 100000 : omp_get_thread_num() == turn ? 200000 : 0);
#pragma omp barrier
    }
}

static void openmp_locks(void)
{
#pragma omp parallel num_threads(3)
    if (is_cured) {
        usleep(120000);
    } else {
#pragma omp critical
        usleep(120000);
    }
}

static void fine_regions(void)
{
    for (int i = 0; i < (is_cured ? 1 : 10000); i++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

static void *burn_briefly(void *unused)
{
    BURN(0.15);
    return unused;
}

static void burn_longer(void)
{
    BURN(0.35);
}

/* Cured, the other thread takes none of this one's CPU. */
static void crowded(void)
{
    if (is_cured)
        burn_longer();
    else
        beside(burn_briefly, burn_longer);
}

#ifdef WITH_MPI
static int rank;

static void on_the_late_rank(void)
{
    cause(rank ? 0.6 : 0.06);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void on_ranks_in_turn(void)
{
    for (int turn = 0; turn < 4; turn++) {
        cause(turn % 2 == rank ? 0.15 : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void on_all_ranks(void)
{
    cause(0.4);
    rest(0.1);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void beside_a_sleeping_rank(void)
{
    if (rank)
        cause(0.7);
    else
        usleep(300000);
    MPI_Barrier(MPI_COMM_WORLD);
}
#endif

#define MODE(name) \
    { \
#name, name \
    }

static const struct {
    const char *name;
    void (*run)(void);
} modes[] = {
    MODE(serial_function),
    MODE(on_all_threads),
    MODE(on_the_longer_thread),
    MODE(in_turns),
    MODE(beside_a_pool),
    MODE(allocator),
    MODE(locks),
    MODE(kernel),
    MODE(waiting),
    MODE(uneven_threads),
    MODE(serial),
    MODE(openmp_imbalance),
    MODE(openmp_barriers),
    MODE(openmp_locks),
    MODE(fine_regions),
    MODE(crowded),
#ifdef WITH_MPI
    MODE(on_the_late_rank),
    MODE(on_ranks_in_turn),
    MODE(on_all_ranks),
    MODE(beside_a_sleeping_rank),
#endif
};

int main(int count, char **words)
{
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    double start = omp_get_wtime();

    is_cured = count > 2;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (strcmp(words[1], modes[i].name) == 0)
            modes[i].run();
    printf("%f\n", omp_get_wtime() - start);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
