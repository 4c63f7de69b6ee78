// build:
// hot: work
// Locks answer as they do without a profiler, also where they refuse, and leave errno alone.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <threads.h>
#include <unistd.h>

#include "burn.h"

#define SHOW(call) \
    do { \
        errno = ENOTTY; \
        int result_ = (call); \
        printf("%s: %d, errno %d\n", #call, result_, errno); \
    } while (0)

static const struct timespec past = {1, 0}, invalid = {1, -1}, far = {1L << 40, 0};
static pthread_mutex_t mutex;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static sem_t semaphore;

HOT void work(void)
{
    BURN(0.1);
}

static void *in_thread(void *(*routine)(void *))
{
    pthread_t thread;
    void *result;

    pthread_create(&thread, NULL, routine, NULL);
    pthread_join(thread, &result);
    return result;
}

static void *take_mutex(void *unused)
{
    SHOW(pthread_mutex_timedlock(&mutex, &past));
    return unused;
}

static void mutexes(int type, int robustness, int protocol)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutex_init(&mutex, &attributes);
#if __GLIBC_PREREQ(2, 30)
    SHOW(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &far));
#endif
    SHOW(pthread_mutex_timedlock(&mutex, &invalid));
    in_thread(take_mutex);
    if (type != PTHREAD_MUTEX_NORMAL) {
        SHOW(pthread_mutex_lock(&mutex));
        SHOW(pthread_mutex_unlock(&mutex));
    }
    SHOW(pthread_mutex_unlock(&mutex));
    for (int round = 0; robustness && round < 2; round++) {
        in_thread(take_mutex);
        SHOW(pthread_mutex_lock(&mutex));
        if (!round)
            pthread_mutex_consistent(&mutex);
        SHOW(pthread_mutex_unlock(&mutex));
    }
    SHOW(pthread_mutex_lock(&mutex));
    if (robustness)
        SHOW(pthread_mutex_lock(&mutex));
    else
        SHOW(pthread_mutex_unlock(&mutex));
    pthread_mutex_destroy(&mutex);
    SHOW(pthread_mutex_lock(&mutex));
}

static void *write_once(void *unused)
{
    pthread_rwlock_wrlock(&rwlock);
    puts("the writer is first");
    SHOW(pthread_rwlock_rdlock(&rwlock));
    SHOW(pthread_rwlock_wrlock(&rwlock));
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void *read_once(void *unused)
{
    pthread_rwlock_rdlock(&rwlock);
    puts("the reader is second");
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void rwlocks(void)
{
    pthread_t writer, reader;

    SHOW(pthread_rwlock_timedwrlock(&rwlock, &invalid));
    SHOW(pthread_rwlock_rdlock(&rwlock));
    SHOW(pthread_rwlock_timedwrlock(&rwlock, &past));
    pthread_create(&writer, NULL, write_once, NULL);
    while (pthread_rwlock_tryrdlock(&rwlock) == 0) {
        pthread_rwlock_unlock(&rwlock);
        usleep(1000);
    }
    pthread_create(&reader, NULL, read_once, NULL);
    usleep(10000);
    pthread_rwlock_unlock(&rwlock);
    pthread_join(writer, NULL);
    pthread_join(reader, NULL);
}

static void *wait_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    sem_wait(&semaphore);
    return unused;
}

static void *wait_for_good(void *unused)
{
    sem_wait(&semaphore);
    return unused;
}

static void unlock(void *held)
{
    SHOW(pthread_mutex_unlock(held));
}

static void *wait_on_condition(void *unused)
{
    static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    SHOW(pthread_cond_wait(&never, &checked));
    pthread_mutex_lock(&checked);
    SHOW(pthread_cond_timedwait(&never, &checked, &past));
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    pthread_cleanup_push(unlock, &checked);
    pthread_cond_wait(&never, &checked);
    pthread_cleanup_pop(0);
    return unused;
}

static int is_cancelled(void *(*routine)(void *))
{
    pthread_t thread;
    void *result;

    pthread_create(&thread, NULL, routine, NULL);
    usleep(10000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    return result == PTHREAD_CANCELED;
}

static void on_alarm(int number)
{
    (void)number;
}

static void semaphores(void)
{
    sem_init(&semaphore, 0, 1);
    SHOW(in_thread(wait_cancelled) == PTHREAD_CANCELED);
    SHOW(sem_timedwait(&semaphore, &invalid));
    SHOW(sem_wait(&semaphore));
    SHOW(sem_trywait(&semaphore));
    SHOW(sem_timedwait(&semaphore, &past));
    SHOW(is_cancelled(wait_for_good));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    ualarm(10000, 10000);
    SHOW(sem_wait(&semaphore));
    SHOW(sem_timedwait(&semaphore, &far));
    ualarm(0, 0);
    SHOW(sem_post(&semaphore));
}

int main(void)
{
    mtx_t mtx;

    for (int type = PTHREAD_MUTEX_NORMAL; type <= PTHREAD_MUTEX_ERRORCHECK; type++) {
        mutexes(type, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
        mutexes(type, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
        mutexes(type, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_INHERIT);
    }
    rwlocks();
    semaphores();
    SHOW(is_cancelled(wait_on_condition));
    mtx_init(&mtx, mtx_timed);
    SHOW(mtx_lock(&mtx));
    SHOW(mtx_timedlock(&mtx, &past));
    SHOW(mtx_unlock(&mtx));
    work();
}
