// A service with no SIGTERM handler is stopped by its supervisor, which expects to see it die from that
// signal.
// build:
// hot: hot_work
// status: SIGTERM
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.25);
}

int main(void)
{
    struct sigaction current;

    hot_work();
    sigaction(SIGTERM, NULL, &current);
    printf("SIGTERM has its default action: %d\n", current.sa_handler == SIG_DFL);
    fflush(stdout);
    kill(getpid(), SIGTERM);
    sleep(2);
    puts("survived SIGTERM");
    return 1;
}
