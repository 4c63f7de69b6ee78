// A server keeps hundreds of idle threads under a low descriptor limit and needs those descriptors for its
// own files.
// build: -pthread
// hot: hot_late_worker
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "burn.h"

enum { THREADS = 600, FD_LIMIT = 256, FILES = 200 };
static pthread_barrier_t all_started, files_opened;

HOT void hot_late_worker(void)
{
    BURN(0.25);
}

static void *worker(void *is_last)
{
    pthread_barrier_wait(&all_started);
    if (is_last)
        hot_late_worker();
    pthread_barrier_wait(&files_opened);
    return NULL;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_attr_t attr;
    int opened = 0;

    setrlimit(RLIMIT_NOFILE, &(struct rlimit){FD_LIMIT, FD_LIMIT});
    pthread_barrier_init(&all_started, NULL, THREADS + 1);
    pthread_barrier_init(&files_opened, NULL, THREADS + 1);
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 256 * 1024);
    for (int i = 0; i < THREADS; i++) {
        if (pthread_create(&threads[i], &attr, worker, i == THREADS - 1 ? threads : NULL) != 0) {
            printf("could not start thread %d\n", i);
            return 1;
        }
    }
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < FILES; i++)
        opened += open("/dev/null", O_RDONLY) >= 0;
    pthread_barrier_wait(&files_opened);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("threads: %d, files opened: %d of %d\n", THREADS, opened, FILES);
    return 0;
}
