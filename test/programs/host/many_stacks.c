/* many_stacks SECONDS [nobody|allocate|peak|kill]: computes at the end of ever new, deep call stacks. It
 * first becomes nobody, or at the end asks for 20 MiB, prints its peak memory in KiB on stderr, or is killed.
 */
#define BURN_STEP 20000
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "burn.h"

static unsigned long state = 1;

static void descend(int depth);

HOT void hot_leaf(void)
{
    BURN(0.0005);
}
HOT void left(int depth)
{
    descend(depth);
    __asm__ volatile("" ::: "memory");
}
HOT void right(int depth)
{
    descend(depth);
    __asm__ volatile("" ::: "memory");
}
static void descend(int depth)
{
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    if (depth == 0)
        hot_leaf();
    else
        (state >> 63 ? left : right)(depth - 1);
}

int main(int argc, char **argv)
{
    struct rusage usage;

    if (argc > 2 && strcmp(argv[2], "nobody") == 0 && setuid(65534) != 0)
        return 1;
    while (cpu_seconds() < atof(argv[1]))
        descend(480);
    if (argc > 2 && strcmp(argv[2], "allocate") == 0)
        printf("allocated: %d\n", sbrk(20 << 20) != (void *)-1);
    if (argc > 2 && strcmp(argv[2], "peak") == 0 && getrusage(RUSAGE_SELF, &usage) == 0)
        fprintf(stderr, "%ld\n", usage.ru_maxrss);
    puts("done");
    fflush(stdout);
    return argc > 2 && strcmp(argv[2], "kill") == 0 ? raise(SIGKILL) : 0;
}
