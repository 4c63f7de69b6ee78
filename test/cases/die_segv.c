// A program with a pointer bug crashes with the default SIGSEGV action after doing most of its work.
// build:
// hot: hot_work
// status: SIGSEGV
#include <stdio.h>
#include <sys/mman.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.25);
}

int main(void)
{
    volatile char *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    hot_work();
    puts("touching a protected page");
    fflush(stdout);
    *forbidden = 1;
    puts("survived the fault");
    return 0;
}
