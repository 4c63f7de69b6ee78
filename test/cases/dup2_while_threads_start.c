// One thread claims low descriptors by number and closes them wholesale, while another starts threads.
// build:
// hot: hot_late_thread
// racy:
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_late_thread(void)
{
    BURN(0.08);
}

static atomic_bool is_done;

static void *brief(void *unused)
{
    return unused;
}
static void *starter(void *unused)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
    is_done = 1;
    hot_late_thread();
    return unused;
}

int main(void)
{
    pthread_t thread;
    int damaged = 0;

    closefrom(3);
    pthread_create(&thread, NULL, starter, NULL);
    while (!is_done) {
        for (int fd = 3; fd < 6; fd++)
            damaged += dup2(STDIN_FILENO, fd) != fd;
        for (int fd = 3; fd < 6; fd++)
            damaged += fcntl(fd, F_GETFL) != fcntl(STDIN_FILENO, F_GETFL);
        closefrom(3);
    }
    pthread_join(thread, NULL);
    printf("damaged: %d\n", damaged);
    return 0;
}
