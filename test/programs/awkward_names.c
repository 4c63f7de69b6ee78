/* Spends known CPU times in the shapes that exports get wrong. The tests give victim_1 to victim_4 awkward
 * names. With -DLIBRARY this is a library, whose `twin` has the name of one in the program. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"
#include "hotbin.h"

/* Keeps a frame that a tail call would give up. */
#define STAY() __asm__ volatile("")

static HOT void twin(double seconds)
{
    BURN(seconds);
}

void call_other_twin(double seconds);

#ifdef LIBRARY
void call_other_twin(double seconds)
{
    twin(seconds);
    STAY();
}
#else
#define VICTIM(name) \
    HOT void name(void) \
    { \
        BURN(0.04); \
    }
VICTIM(victim_1)
VICTIM(victim_2)
VICTIM(victim_3)
VICTIM(victim_4)

HOT void bottom(double seconds)
{
    BURN(seconds);
}

HOT void pong(int depth, double seconds);

HOT void ping(int depth, double seconds)
{
    if (depth)
        pong(depth - 1, seconds);
    else
        bottom(seconds);
    STAY();
}

HOT void pong(int depth, double seconds)
{
    ping(depth - 1, seconds);
    STAY();
}

HOT void *worker(void *unused)
{
    pthread_setname_np(pthread_self(), "w\"<;\n\xff");
    BURN(0.06);
    return unused;
}

HOT void touch_pages(void)
{
    enum { PAGES = 5000, PAGE_BYTES = 4096 };
    volatile char *pages =
        mmap(NULL, PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)pages, PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (int i = 0; i < PAGES; i++)
        pages[i * PAGE_BYTES] = 1;
}

HOT void regions(const char *name)
{
    hotbin_region_begin("outer");
    for (int i = 0; i < 3; i++) {
        hotbin_region_begin(name);
        bottom(0.02);
        hotbin_region_end(name);
    }
    hotbin_region_end("outer");
    usleep(300000);
    twin(0.06);
    /* It reaches back into the region before it, so the two do not nest. */
    hotbin_region_begin("before");
    usleep(200000);
    hotbin_region_end("before");
    hotbin_region_add("across", 0.15);
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc > 1 && strcmp(argv[1], "faults") == 0) {
        touch_pages();
        return 0;
    }
    if (argc > 2 && strcmp(argv[1], "regions") == 0) {
        regions(argv[2]);
        return 0;
    }
    victim_1();
    victim_2();
    victim_3();
    victim_4();
    twin(0.05);
    call_other_twin(0.1);
    ping(900, 0.08);
    ping(5000, 0.04); /* Deeper than hotbin walks. */
    pthread_create(&thread, NULL, worker, NULL);
    return pthread_join(thread, NULL);
}
#endif
