// A simulation fails an internal check late in the run and calls abort().
// build:
// hot: hot_work
// status: SIGABRT
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.25);
}

int main(void)
{
    hot_work();
    puts("aborting");
    fflush(stdout);
    abort();
}
