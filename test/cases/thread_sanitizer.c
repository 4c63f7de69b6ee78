// ThreadSanitizer takes over threads, signals and most of the address space.
// build: -fsanitize=thread
// hot: hot_main hot_worker hot_child
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_main(void)
{
    BURN(0.08);
}

HOT void hot_worker(void)
{
    BURN(0.08);
}

HOT void hot_child(void)
{
    BURN(0.08);
}

static void *worker(void *unused)
{
    hot_worker();
    return unused;
}
int main(void)
{
    pthread_t thread;
    int status;

    pthread_create(&thread, NULL, worker, NULL);
    hot_main();
    pthread_join(thread, NULL);
    if (fork() == 0) {
        hot_child();
        _exit(4);
    }
    wait(&status);
    printf("child: %d\n", status);
    return 0;
}
