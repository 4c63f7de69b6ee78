/* Two threads with known page faults and sleeps. One ends, and the other is still there at exit. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_barrier_t done;

static void *use(void *name)
{
    const size_t pages = 5000, page_bytes = 4096;
    char *memory = mmap(NULL, pages * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    prctl(PR_SET_NAME, name);
    madvise(memory, pages * page_bytes, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < pages; page++)
        ((volatile char *)memory)[page * page_bytes] = 1;
    for (int i = 0; i < 100; i++)
        usleep(200);
    pthread_barrier_wait(&done);
    if (*(char *)name == 's')
        pause();
    return NULL;
}

int main(void)
{
    pthread_t ends, stays;

    pthread_barrier_init(&done, NULL, 2);
    pthread_create(&ends, NULL, use, "ends");
    pthread_create(&stays, NULL, use, "stays) 1 2");
    pthread_join(ends, NULL);
    return 0;
}
