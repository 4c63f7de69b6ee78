// A server changes its user while threads run and start. libc tells each thread by a private signal.
// build:
// hot: hot_after_change
// racy:
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_after_change(void)
{
    BURN(0.08);
}

static atomic_bool is_done;

static void *brief(void *unused)
{
    return unused;
}
static void *worker(void *user)
{
    for (pthread_t thread; !is_done; pthread_join(thread, NULL))
        pthread_create(&thread, NULL, brief, NULL);
    *(long *)user = syscall(SYS_geteuid);
    hot_after_change();
    return NULL;
}

int main(void)
{
    uid_t first = getuid(), last = first ? first : 65534;
    pthread_t thread;
    long user;
    int failures = 0;

    pthread_create(&thread, NULL, worker, &user);
    for (int i = 0; i < 20; i++)
        failures += seteuid(last) != 0 || seteuid(first) != 0;
    failures += setuid(last) != 0;
    is_done = 1;
    pthread_join(thread, NULL);
    printf("failures: %d, the worker's user: %ld\n", failures, user);
    return 0;
}
