// Linkers and compilers leave through _exit() to skip the cost of tearing down their data.
// build:
// hot: hot_work
// status: 3
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.25);
}

int main(void)
{
    hot_work();
    puts("leaving through _exit");
    fflush(stdout);
    _exit(3);
}
