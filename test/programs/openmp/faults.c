/* Thread N of one region touches 1,000 (N + 1) new pages, and thread 0 touches 500 more in a critical
 * section. With an argument it closes every descriptor first. */
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch(size_t pages)
{
    volatile char *memory =
        mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)memory, pages * 4096, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * 4096] = 1;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        closefrom(3);
#pragma omp parallel num_threads(2)
    {
        touch(1000 * (size_t)(omp_get_thread_num() + 1));
#pragma omp critical
        touch(omp_get_thread_num() ? 0 : 500);
    }
    return 0;
}
