/* Waits 50 ms in each of many ways. Prints, for each, its function, its result and the seconds that it took.
 */
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

enum { MS = 50, LARGE_BYTES = 1 << 20 };
static const struct timespec span = {0, MS * 1000000L};
static char large[LARGE_BYTES];
static int pipe_ends[2], sockets[2], poller;
static sem_t semaphore;
static sigset_t no_signals;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static const struct timespec *deadline(void)
{
    static struct timespec time;

    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += span.tv_nsec;
    time.tv_sec += time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return &time;
}

static void *drain_later(void *unused)
{
    static char bytes[LARGE_BYTES];

    usleep(MS * 1000);
    for (long total = 0; total < LARGE_BYTES;)
        total += read(pipe_ends[0], bytes, sizeof bytes);
    return unused;
}

static int start_draining(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, drain_later, NULL);
}
#define WAITS(X) \
    X(nanosleep, nanosleep(&span, NULL)) \
    X(usleep, usleep(MS * 1000)) \
    X(clock_nanosleep, clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, deadline(), NULL)) \
    X(poll, poll(NULL, 0, MS)) \
    X(ppoll, ppoll(NULL, 0, &span, &no_signals)) \
    X(select, select(0, NULL, NULL, NULL, &(struct timeval){0, MS * 1000})) \
    X(epoll, epoll_wait(poller, &(struct epoll_event){0}, 1, MS)) \
    X(sigtimedwait, sigtimedwait(&no_signals, NULL, &span)) \
    X(semaphore, sem_timedwait(&semaphore, deadline())) \
    X(condition, pthread_cond_timedwait(&condition, &mutex, deadline())) \
    X(futex, syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &span)) \
    X(recv, recv(sockets[0], large, 1, 0)) \
    X(write, start_draining() + write(pipe_ends[1], large, sizeof large))

#define DEFINE(name, call) \
    HOT void in_##name(void) \
    { \
        double start = clock_seconds(CLOCK_MONOTONIC); \
        long result = (call); \
        printf("%s %ld %f\n", __func__, result < 0 ? -errno : result, \
               clock_seconds(CLOCK_MONOTONIC) - start); \
    }
#define CALL(name, call) in_##name();

WAITS(DEFINE)

int main(void)
{
    if (pipe(pipe_ends) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return 1;
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, MS * 1000}, sizeof(struct timeval));
    poller = epoll_create1(0);
    sem_init(&semaphore, 0, 0);
    pthread_mutex_lock(&mutex);
    WAITS(CALL)
    return 0;
}
