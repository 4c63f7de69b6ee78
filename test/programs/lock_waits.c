// Waits for locks of each kind. Each waiter prints its name and how long it waited by its own clock.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define BURN_STEP 1000
#include "burn.h"

#define NOW() clock_seconds(CLOCK_MONOTONIC)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define NO_TAIL_CALL() __asm__ volatile("")

enum { HOLD_US = 150000 };

struct scene {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    pthread_spinlock_t spin;
    pthread_cond_t condition;
    mtx_t mtx;
    sem_t semaphore;
    atomic_bool is_held;
};

static struct timespec in_ms(clockid_t clock, long ms)
{
    struct timespec at;

    clock_gettime(clock, &at);
    at.tv_nsec += ms * 1000000;
    return (struct timespec){at.tv_sec + at.tv_nsec / 1000000000, at.tv_nsec % 1000000000};
}

#define IN_MS(clock, ms) ((struct timespec[]){in_ms(clock, ms)})

#define WAITER(name, take, give) \
    HOT void *wait_##name(void *argument) \
    { \
        struct scene *s = argument; \
        while (!s->is_held) \
            usleep(1000); \
        double start = NOW(); \
        take; \
        double waited = NOW() - start; \
        give; \
        dprintf(1, "%s %f\n", #name, waited); \
        return NULL; \
    }
#define HOLDER(name, take, give) \
    HOT void hold_##name(struct scene *s) \
    { \
        take; \
        s->is_held = true; \
        usleep(HOLD_US); \
        give; \
    }
#define PAIR(name, hold, take, give) HOLDER(name, hold, give; NO_TAIL_CALL()) WAITER(name, take, give)
#define LOCK pthread_mutex_lock(&s->mutex)
#define UNLOCK pthread_mutex_unlock(&s->mutex)
#define READ pthread_rwlock_rdlock(&s->rwlock)
#define WRITE pthread_rwlock_wrlock(&s->rwlock)
#define LEAVE pthread_rwlock_unlock(&s->rwlock)

/* clang-format off */
PAIR(plain, LOCK, LOCK, UNLOCK)
PAIR(checked, LOCK, LOCK, UNLOCK)
PAIR(adaptive, LOCK, LOCK, UNLOCK)
PAIR(robust, LOCK, LOCK, UNLOCK)
PAIR(inheriting, LOCK, LOCK, UNLOCK)
PAIR(recursive, LOCK; LOCK; UNLOCK, LOCK, UNLOCK)
PAIR(timed, LOCK, pthread_mutex_timedlock(&s->mutex, IN_MS(CLOCK_REALTIME, 9000)), UNLOCK)
PAIR(timing_out, LOCK, while (pthread_mutex_timedlock(&s->mutex, IN_MS(CLOCK_REALTIME, 20))), UNLOCK)
PAIR(c11, mtx_lock(&s->mtx), mtx_lock(&s->mtx), mtx_unlock(&s->mtx))
PAIR(c11_timed, mtx_lock(&s->mtx), mtx_timedlock(&s->mtx, IN_MS(CLOCK_REALTIME, 9000)), mtx_unlock(&s->mtx))
PAIR(reader, WRITE, READ, LEAVE)
PAIR(writer, READ, WRITE, LEAVE)
PAIR(second_writer, WRITE, WRITE, LEAVE)
PAIR(timed_reader, WRITE, pthread_rwlock_timedrdlock(&s->rwlock, IN_MS(CLOCK_REALTIME, 9000)), LEAVE)
PAIR(timed_writer, READ, pthread_rwlock_timedwrlock(&s->rwlock, IN_MS(CLOCK_REALTIME, 9000)), LEAVE)
PAIR(spin, pthread_spin_lock(&s->spin), pthread_spin_lock(&s->spin), pthread_spin_unlock(&s->spin))
PAIR(semaphore, sem_wait(&s->semaphore), sem_wait(&s->semaphore), sem_post(&s->semaphore))
PAIR(timed_semaphore, sem_wait(&s->semaphore), sem_timedwait(&s->semaphore, IN_MS(CLOCK_REALTIME, 9000)), sem_post(&s->semaphore))
#if __GLIBC_PREREQ(2, 30)
PAIR(clocked, LOCK, pthread_mutex_clocklock(&s->mutex, CLOCK_MONOTONIC, IN_MS(CLOCK_MONOTONIC, 9000)), UNLOCK)
PAIR(clocked_writer, READ, pthread_rwlock_clockwrlock(&s->rwlock, CLOCK_MONOTONIC, IN_MS(CLOCK_MONOTONIC, 9000)), LEAVE)
PAIR(clocked_semaphore, sem_wait(&s->semaphore), sem_clockwait(&s->semaphore, CLOCK_MONOTONIC, IN_MS(CLOCK_MONOTONIC, 9000)), sem_post(&s->semaphore))
#endif
HOLDER(by_condition, LOCK, pthread_cond_timedwait(&s->condition, &s->mutex, IN_MS(CLOCK_REALTIME, 50)); UNLOCK)
WAITER(by_condition, LOCK, UNLOCK)
/* The first of these is called through a pointer, and the second directly. */
HOLDER(tail_call, LOCK, UNLOCK)
WAITER(tail_call, LOCK, UNLOCK)
HOLDER(direct_tail_call, , UNLOCK)
WAITER(direct_tail_call, LOCK, UNLOCK)
PAIR(shared, LOCK, LOCK, UNLOCK)

static void lock_for_another(struct scene *s)
{
    LOCK;
    hold_direct_tail_call(s);
    NO_TAIL_CALL();
}

#define PLAY(name, ...) {hold_##name, wait_##name, __VA_ARGS__}
static const struct play {
    void (*hold)(struct scene *);
    void *(*wait)(void *);
    int type, robustness, protocol, sharing;
} plays[] = {
    PLAY(plain), PLAY(checked, PTHREAD_MUTEX_ERRORCHECK), PLAY(adaptive, PTHREAD_MUTEX_ADAPTIVE_NP),
    PLAY(robust, .robustness = PTHREAD_MUTEX_ROBUST), PLAY(inheriting, .protocol = PTHREAD_PRIO_INHERIT),
    PLAY(recursive, PTHREAD_MUTEX_RECURSIVE), PLAY(timed), PLAY(timing_out), PLAY(c11), PLAY(c11_timed), PLAY(reader),
    PLAY(writer), PLAY(second_writer), PLAY(timed_reader), PLAY(timed_writer), PLAY(spin), PLAY(semaphore),
    PLAY(timed_semaphore), PLAY(by_condition), PLAY(tail_call), {lock_for_another, wait_direct_tail_call},
#if __GLIBC_PREREQ(2, 30)
    PLAY(clocked), PLAY(clocked_writer), PLAY(clocked_semaphore),
#endif
};
/* clang-format on */

static struct scene *set_scene(const struct play *play)
{
    struct scene *s = mmap(NULL, sizeof *s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, play->type);
    pthread_mutexattr_setrobust(&attributes, play->robustness);
    pthread_mutexattr_setprotocol(&attributes, play->protocol);
    pthread_mutexattr_setpshared(&attributes, play->sharing);
    pthread_mutex_init(&s->mutex, &attributes);
    pthread_rwlock_init(&s->rwlock, NULL);
    pthread_spin_init(&s->spin, 0);
    pthread_cond_init(&s->condition, NULL);
    mtx_init(&s->mtx, mtx_timed);
    sem_init(&s->semaphore, 0, 1);
    return s;
}

static pthread_t started[64];
static size_t started_count;

static void start(void *(*routine)(void *), const void *argument)
{
    pthread_create(&started[started_count++], NULL, routine, (void *)argument);
}

static void *perform(void *argument)
{
    const struct play *play = argument;
    struct scene *s = set_scene(play);
    pthread_t waiter;

    pthread_create(&waiter, NULL, play->wait, s);
    play->hold(s);
    pthread_join(waiter, NULL);
    return NULL;
}

static void every_kind(void)
{
    struct scene *s = set_scene(&(struct play){.sharing = PTHREAD_PROCESS_SHARED});

    if (fork() == 0) {
        wait_shared(s);
        exit(0);
    }
    for (size_t i = 0; i < COUNT_OF(plays); i++)
        start(perform, &plays[i]);
    hold_shared(s);
    wait(NULL);
}

/* One wait outlasts two holders, because the second gets the lock first. */
static struct scene *scene;

#define HOLDS_FOR(name, us) \
    HOT void *name(void *is_first) \
    { \
        struct scene *s = scene; \
        is_first ? READ : WRITE; \
        s->is_held = true; \
        double start = NOW(); \
        usleep(us); \
        dprintf(1, "%s %f\n", #name, NOW() - start); \
        LEAVE; \
        return NULL; \
    }
HOLDS_FOR(long_holder, 2 * HOLD_US)
HOLDS_FOR(short_holder, HOLD_US / 2)

static void two_holders(void)
{
    pthread_rwlockattr_t attributes;

    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&scene->rwlock, &attributes);
    start(long_holder, scene);
    while (!scene->is_held)
        usleep(100);
    start(short_holder, NULL);
    while (pthread_rwlock_tryrdlock(&scene->rwlock) == 0) {
        pthread_rwlock_unlock(&scene->rwlock);
        usleep(100);
    }
    wait_reader(scene);
}

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

#define TAKES_BOTH(name, one, other) \
    HOT void *name(void *unused) \
    { \
        pthread_mutex_lock(&(one)); \
        pthread_barrier_wait(&both); \
        pthread_mutex_lock(&(other)); \
        pthread_mutex_unlock(&(other)); \
        pthread_mutex_unlock(&(one)); \
        return unused; \
    }
TAKES_BOTH(forwards, first, second)
TAKES_BOTH(backwards, second, first)

static void deadlock(void)
{
    pthread_barrier_init(&both, NULL, 2);
    start(forwards, NULL);
    start(backwards, NULL);
    usleep(3 * HOLD_US);
    raise(SIGKILL);
}

/* Threads with nothing to do, in each of the usual ways. */
static int jobs[2];
static bool is_over;

HOT void *idle_on_condition(void *unused)
{
    pthread_mutex_lock(&first);
    while (!is_over)
        pthread_cond_wait(&scene->condition, &first);
    pthread_mutex_unlock(&first);
    return unused;
}

HOT void *idle_on_cnd(void *unused)
{
    cnd_t never;

    cnd_init(&never);
    mtx_lock(&scene->mtx);
    cnd_timedwait(&never, &scene->mtx, IN_MS(CLOCK_REALTIME, 2 * HOLD_US / 1000));
    mtx_unlock(&scene->mtx);
    return unused;
}

/* Each passes the signal on to the next. */
HOT void *idle_on_semaphore(void *unused)
{
    sem_wait(&scene->semaphore);
    sem_post(&scene->semaphore);
    return unused;
}

HOT void *idle_behind_leader(void *unused)
{
    for (ssize_t got = 1; got > 0;) {
        pthread_mutex_lock(&second);
        got = read(jobs[0], (char[1]){0}, 1);
        pthread_mutex_unlock(&second);
        BURN(0.01);
    }
    return unused;
}

static void idle(void)
{
    if (pipe(jobs))
        abort();
    sem_init(&scene->semaphore, 0, 0);
    start(idle_on_cnd, NULL);
    for (int i = 0; i < 3; i++) {
        start(idle_on_condition, NULL);
        start(idle_on_semaphore, NULL);
        start(idle_behind_leader, NULL);
    }
    for (int i = 0; i < 10; i++) {
        usleep(2 * HOLD_US / 10);
        if (write(jobs[1], "", 1) != 1)
            abort();
    }
    close(jobs[1]);
    sem_post(&scene->semaphore);
    pthread_mutex_lock(&first);
    is_over = true;
    pthread_cond_broadcast(&scene->condition);
    pthread_mutex_unlock(&first);
}

/* The main thread works throughout, so nothing is gained if its helper need not wait. */
static void helper(void)
{
    struct scene *s = scene;

    LOCK;
    s->is_held = true;
    start(wait_plain, s);
    BURN(0.3);
    UNLOCK;
}

/* Two threads do nearly all their work under one mutex. Cured, each has its own. */
static bool is_cured, holder_sleeps;

HOT void update_table(pthread_mutex_t *mutex)
{
    if (holder_sleeps)
        usleep(5000);
    else
        BURN(0.005);
    pthread_mutex_unlock(mutex);
    BURN(0.0003);
}

HOT void *worker(void *own)
{
    pthread_mutex_t *mutex = is_cured ? own : &first;

    for (int i = 0; i < 50; i++) {
        pthread_mutex_lock(mutex);
        update_table(mutex);
    }
    return NULL;
}

static void contended(void)
{
    start(worker, &first);
    start(worker, &second);
}

static void contended_asleep(void)
{
    holder_sleeps = true;
    contended();
}

static void contended_later(void)
{
    BURN(0.2);
    contended_asleep();
}

/* Two threads take two mutexes in opposite orders, one after the other. */
static void inverted_order(void)
{
    pthread_barrier_init(&both, NULL, 1);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, i ? forwards : backwards, NULL);
        pthread_join(thread, NULL);
    }
}

/* More stacks than a table has room for, each with a wait that times out at once. */
HOT void branch(int depth)
{
    if (!depth) {
        pthread_mutex_timedlock(&first, &(struct timespec){0});
        for (double until = NOW() + 1e-6; NOW() < until;)
            continue;
        return;
    }
    volatile char *padding = __builtin_alloca(16 + 16 * (depth & 1));
    padding[0] = 0;
    branch(depth - 1);
    padding = __builtin_alloca(16 << depth);
    padding[0] = 0;
    branch(depth - 1);
    NO_TAIL_CALL();
}

static void many_stacks(void)
{
    pthread_mutex_lock(&first);
    branch(14);
}

int main(int count, char **words)
{
#define MODE(name) \
    { \
#name, name \
    }
    const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(every_kind),  MODE(two_holders),   MODE(deadlock),         MODE(idle),
                 MODE(helper),      MODE(contended),     MODE(contended_asleep), MODE(contended_later),
                 MODE(many_stacks), MODE(inverted_order)};
    double began = NOW();

    is_cured = count > 2;
    scene = set_scene(plays);
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(words[1], modes[i].name) == 0)
            modes[i].run();
    for (size_t i = 0; i < started_count; i++)
        pthread_join(started[i], NULL);
    printf("all %f\n", NOW() - began);
}
