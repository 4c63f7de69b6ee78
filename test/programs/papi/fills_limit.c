/* While several threads live, takes every descriptor that its limit allows, and prints how many that were. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { THREADS = 8, PAGES = 100, PAGE_BYTES = 4096 };

static pthread_barrier_t barrier;

static void *touch_pages(void *unused)
{
    char *pages = mmap(NULL, (size_t)PAGES * PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (size_t page = 0; page < PAGES; page++)
        pages[page * PAGE_BYTES] = 1;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    struct rlimit limit;
    int count = 0;

    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, touch_pages, NULL);
    pthread_barrier_wait(&barrier);
    while (open("/dev/null", O_RDONLY) >= 0)
        count++;
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("%d of %d and %d\n", count, (int)limit.rlim_cur, (int)limit.rlim_max);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
