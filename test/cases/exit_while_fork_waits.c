// A handler reaps a child and leaves through _exit, in a thread that holds a lock of libc's for which another
// thread's fork is waiting.
// build:
// hot: hot_work
// status: 15
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.08);
}

static void *forker(void *unused)
{
    if (fork() == 0)
        _exit(0);
    return unused;
}

static void leave(int number)
{
    wait(NULL);
    _exit(number);
}
/* fflush(NULL) calls this with the list of streams locked, and fork wants that lock. */
static ssize_t write_slowly(void *thread, const char *bytes, size_t count)
{
    (void)bytes;
    pthread_create(thread, NULL, forker, NULL);
    hot_work();
    raise(SIGTERM);
    return (ssize_t)count;
}

int main(void)
{
    pthread_t thread;

    if (fork() == 0)
        raise(SIGKILL);
    signal(SIGTERM, leave);
    fputs("x", fopencookie(&thread, "w", (cookie_io_functions_t){.write = write_slowly}));
    return fflush(NULL);
}
