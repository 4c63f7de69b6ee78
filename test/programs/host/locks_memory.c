/* usage: locks_memory FLAGS KIB
 * Maps KIB, calls mlockall, and starts eight small threads. Prints what happened, whether its own memory is
 * locked, and on stderr how many KiB are. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

enum { THREADS = 8 };
static pthread_barrier_t all_started;

HOT void *hot_worker(void *unused)
{
    BURN(0.03);
    pthread_barrier_wait(&all_started);
    pthread_barrier_wait(&all_started);
    return unused;
}

static void *map(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The kernel refuses to drop locked pages. */
static int is_locked(void *page)
{
    return madvise(page, 1, MADV_DONTNEED) != 0;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    pthread_attr_t small;
    char line[256];

    if (argc < 3)
        return 2;
    puts("the heap is in use");
    void *before = map(atol(argv[2]) << 10);
    printf("mlockall: %s\n", mlockall(atoi(argv[1])) == 0 ? "works" : strerror(errno));
    printf("before: %d, after: %d\n", is_locked(before), is_locked(map(1)));
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_barrier_init(&all_started, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &small, hot_worker, NULL))
            return 1;
    pthread_barrier_wait(&all_started);
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        if (strncmp(line, "VmLck:", 6) == 0)
            fprintf(stderr, "%ld", atol(line + 6));
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
