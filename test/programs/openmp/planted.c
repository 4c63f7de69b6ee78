/* Planted work and waiting; the argument picks the kind. Each stretch lasts a known wall time, and
 * the program prints how long it really took, since a busy machine can stretch it. */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static double work_s[2], work_cpu_s[2];

HOT void work(double seconds)
{
    double start = omp_get_wtime(), now = start, cpu_s = cpu_seconds();

    for (; now < start + seconds; now = omp_get_wtime())
        for (int i = 0; i < 5000; i++)
            __asm__ volatile("");
    work_cpu_s[omp_get_thread_num()] += cpu_seconds() - cpu_s;
    work_s[omp_get_thread_num()] += omp_get_wtime() - start;
}

HOT void solve(void)
{
#pragma omp parallel num_threads(2) /* line of solve */
    work(omp_get_thread_num() ? 0.1 : 0.02);
    __asm__ volatile("");
}

/* Prints how long the threads waited at the barrier, for the lock, and at the region's two ends. */
HOT void waits(void)
{
    double opened = omp_get_wtime();
    struct {
        double began, arrived, released, entered, ended;
    } times[2];

#pragma omp parallel num_threads(2)
    {
        int thread = omp_get_thread_num();
        times[thread].began = omp_get_wtime();
        work(thread ? 0 : 0.1);
        times[thread].arrived = omp_get_wtime();
#pragma omp barrier
        times[thread].released = omp_get_wtime();
#pragma omp critical
        {
            times[thread].entered = omp_get_wtime();
            work(0.05);
        }
        times[thread].ended = omp_get_wtime();
    }
    double region_s = omp_get_wtime() - opened;
    for (int i = 0; i < 2; i++)
        printf("%f %f %f\n", times[i].released - times[i].arrived, times[i].entered - times[i].released,
               region_s - (times[i].ended - times[i].began));
}

HOT void tasks_in_barrier(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 20 && omp_get_thread_num() == 0; i++) {
#pragma omp task
        work(0.005);
    }
}

HOT void scaling(int threads)
{
#pragma omp parallel num_threads(threads)
    work(0.06 / threads / threads);
}

HOT void killed(void)
{
#pragma omp parallel num_threads(2)
    {
        work(0.3);
        raise(SIGKILL);
    }
}

HOT void forks(void)
{
    pid_t child = 0;

#pragma omp parallel num_threads(1)
#pragma omp critical
    child = fork();
    if (!child)
        exit(5);
    int status;
    waitpid(child, &status, 0);
    printf("child: %d\n", status);
}

HOT void empty(void)
{
#pragma omp parallel num_threads(2)
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {{"solve", solve},   {"waits", waits}, {"tasks", tasks_in_barrier},
                 {"killed", killed}, {"forks", forks}, {"empty", empty}};
    long times = argc > 2 ? strtol(argv[2], NULL, 10) : 1;

    if (argc < 2)
        return 2;
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
        for (long i = 0; strcmp(argv[1], kinds[kind].name) == 0 && i < times; i++)
            kinds[kind].run();
    for (int i = 0; strcmp(argv[1], "scaling") == 0 && i < 6; i++)
        scaling(1 + i % 2);
    fprintf(stderr, "%f %f\n", work_s[0], work_s[1]);
    if (argc > 3) {
        /* Serial work follows. Prints the regions' share of the CPU time of all work. */
        double in_regions_s = work_cpu_s[0] + work_cpu_s[1];
        work(strtod(argv[3], NULL));
        printf("%f\n", in_regions_s / (work_cpu_s[0] + work_cpu_s[1]));
    }
    return 0;
}
