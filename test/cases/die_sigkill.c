// Batch schedulers and the out-of-memory killer end a job with SIGKILL, which leaves no chance to clean up.
// build:
// hot: hot_work
// status: SIGKILL
#include <signal.h>
#include <stdio.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.25);
}

int main(void)
{
    hot_work();
    puts("raising SIGKILL");
    fflush(stdout);
    raise(SIGKILL);
    return 1;
}
