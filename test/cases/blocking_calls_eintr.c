// Event loops that install no signal handlers mix computation with timed waits and never expect EINTR.
// build: -pthread
// hot: hot_between_waits
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>

#define BURN_STEP 200000
#include "burn.h"

static atomic_int interrupted, finished;
static int epoll_fd;

static void wait_1ms(int kind)
{
    struct epoll_event event;
    int result;

    switch (kind % 4) {
    case 0:
        result = nanosleep(&(struct timespec){0, 1000000}, NULL);
        break;
    case 1:
        result = poll(NULL, 0, 1);
        break;
    case 2:
        result = select(0, NULL, NULL, NULL, &(struct timeval){0, 1000});
        break;
    default:
        result = epoll_wait(epoll_fd, &event, 1, 1);
        break;
    }
    if (result < 0 && errno == EINTR)
        interrupted++;
}

static void *idle_loop(void *arg)
{
    for (int i = 0; !finished; i++)
        wait_1ms(i);
    return arg;
}

HOT void hot_between_waits(void)
{
    for (int i = 0; i < 400; i++) {
        BURN(0.0006);
        wait_1ms(i);
    }
}

int main(void)
{
    pthread_t idler;

    epoll_fd = epoll_create1(0);
    pthread_create(&idler, NULL, idle_loop, NULL);
    hot_between_waits();
    finished = 1;
    pthread_join(idler, NULL);
    printf("EINTR seen: %d\n", interrupted);
    return 0;
}
