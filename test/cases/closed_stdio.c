// A daemon closes its standard descriptors, and a thread still logs to them as the process ends.
// build:
// hot: hot_work
// status: 10
// racy:
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.08);
}

static void *logger(void *unused)
{
    for (;;)
        if (write(STDIN_FILENO, "log", 3) >= 0 || write(STDOUT_FILENO, "log", 3) >= 0)
            __builtin_trap();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc == 1) {
        closefrom(0);
        return execl(argv[0], argv[0], "again", NULL);
    }
    int first = open("/dev/null", O_RDONLY);
    close(first);
    pthread_create(&thread, NULL, logger, NULL);
    hot_work();
    return 10 + first;
}
