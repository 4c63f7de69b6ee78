/* For host.c. NAME is the function that does the work, and another macro says what that is. Builds that
 * differ only in NAME have the same layout. */
#include <pthread.h>
#include <stdio.h>

#include "hotbin.h"

#ifndef NAME
#define NAME work
#endif

#define QUOTE(name) #name
#define STRING(name) QUOTE(name)
#define WORKER __attribute__((noinline))

#if defined BARRIER || defined WHOLE_LIFE
#include <mpi.h>

WORKER int NAME(void)
{
    static int runs;

#ifdef WHOLE_LIFE
    MPI_Init(NULL, NULL);
#endif
    return MPI_Barrier(MPI_COMM_WORLD) + ++runs;
}

#ifdef WHOLE_LIFE
static __attribute__((destructor)) void finalise(void)
{
    printf("closed %d\n", MPI_Finalize());
}
#endif

#elif defined PROBES
int MPI_Barrier(void) __attribute__((weak));
int MPI_Send_c(void) __attribute__((weak));
int GOMP_parallel(void) __attribute__((weak));

int NAME(void)
{
    return 100 * !!MPI_Barrier + 10 * !!MPI_Send_c + !!GOMP_parallel;
}

#elif defined SERIAL_MPI
/* As the libraries that let a parallel package be built without MPI. */
int MPI_Init(int *argc, char ***argv)
{
    return puts("serial init") < 0;
}

int MPI_Barrier(int communicator)
{
    return puts("serial barrier") < 0;
}

int MPI_Finalize(void)
{
    return puts("serial finalize") < 0;
}

int NAME(void)
{
    return 0;
}

#elif defined _OPENMP
#include <omp.h>

WORKER int NAME(void)
{
    int sum = 0;

#pragma omp parallel num_threads(2) reduction(+ : sum)
    sum += 1 + omp_get_thread_num();
    return sum;
}

#ifdef WHEN_CLOSED
static __attribute__((destructor)) void run_late(void)
{
    printf("%d\n", NAME());
}
#endif

#elif defined THREADS
WORKER void *NAME(void *nothing)
{
    return nothing;
}

int run(void)
{
    pthread_t thread;

    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&thread, NULL, NAME, NULL) || pthread_join(thread, NULL))
            return 1;
    return 0;
}

#else
WORKER int NAME(void)
{
    hotbin_region_begin(STRING(NAME));
    hotbin_region_end(STRING(NAME));
    return 0;
}
#endif

#ifndef THREADS
int run(void)
{
#ifdef WHEN_CLOSED
    return 0;
#else
    return NAME();
#endif
}
#endif
