// A program counts on the numbers of its descriptors, and uses every one that its limit allows.
// build:
// hot: hot_thread hot_child hot_main
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_thread(void)
{
    BURN(0.08);
}

HOT void hot_child(void)
{
    BURN(0.08);
}

HOT void hot_main(void)
{
    BURN(0.08);
}

static void *worker(void *unused)
{
    hot_thread();
    return unused;
}
int main(void)
{
    pthread_t thread;

    setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16});
    for (int fd; (fd = open("/dev/null", O_RDONLY)) >= 0;)
        printf("%d ", fd);
    fflush(stdout);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        hot_child();
        _exit(0);
    }
    wait(NULL);
    hot_main();
    return 0;
}
