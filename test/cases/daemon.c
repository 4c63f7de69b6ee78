// A service detaches with daemon(), forks once more, and works on after its first process has gone.
// build:
// hot: hot_start hot_daemon
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_start(void)
{
    BURN(0.08);
}

HOT void hot_daemon(void)
{
    BURN(0.08);
}

int main(void)
{
    hot_start();
    if (daemon(0, 1) != 0)
        return 1;
    if (fork() != 0)
        _exit(0);
    umask(0);
    closefrom(3);
    hot_daemon();
    puts("daemon done");
    return 0;
}
