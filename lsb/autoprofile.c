#include "lsb/autoprofile.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "lsb/parameters.h"
#include "lsb/session.h"
#include "lsb/stacks.h"
#include "lsb/words.h"
#include "preload/sample/system.h"

static struct {
    pid_t watched_thread; /* 0 while there is no watcher. */
    pthread_t watcher;
    sem_t stop;
    uint64_t interval_ns, start_ns;
    struct counts start_counts;
} automatic;

/* Keeps a thread from ending while another is still stopping its watcher. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool is_watcher;

/* These epochs follow each other without a gap, and leave the program's own alone. */
static void record_epoch(void)
{
    uint64_t end_ns = now_ns(CLOCK_MONOTONIC);
    const struct snapshot *snapshot = snapshot_collect();
    char *stack = snapshot ? stack_of_snapshot(snapshot) : NULL;

    session_enter();
    struct counts counts = counters_read(automatic.watched_thread);
    if (session_is_recording()) {
        struct record *record =
            record_add((struct record){.time_ns = end_ns - automatic.start_ns,
                                       .counts = counts_between(automatic.start_counts, counts)},
                       stack ?: UNKNOWN_CELL, true);
        if (record && record->stack != NO_ENTRY)
            pool_at(&session.stacks, record->stack)->value++;
        parameters_move_mark();
        record_finish(record, end_ns);
    }
    session_leave();
    automatic.start_ns = end_ns;
    automatic.start_counts = counts;
    free(stack);
}

static bool is_stopped_before(uint64_t deadline_ns)
{
    const struct timespec deadline = timespec_from_ns(deadline_ns);

    while (sem_clockwait(&automatic.stop, CLOCK_MONOTONIC, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static void *watch_thread(void *unused)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    is_watcher = true;
    pthread_setname_np(pthread_self(), "lsb-autoprof");
    snapshots_begin();
    for (uint64_t deadline_ns = automatic.start_ns;; record_epoch()) {
        /* After a delay, one longer epoch stands for those that were missed. */
        deadline_ns +=
            ((now_ns(CLOCK_MONOTONIC) - deadline_ns) / automatic.interval_ns + 1) * automatic.interval_ns;
        snapshot_request();
        if (is_stopped_before(deadline_ns))
            return unused;
    }
}

/* With every signal blocked, so that the program's go where they would have gone. */
static int create_watcher(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&automatic.watcher, NULL, watch_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void stop_watcher(void)
{
    if (!automatic.watched_thread)
        return;
    sem_post(&automatic.stop);
    pthread_join(automatic.watcher, NULL);
    snapshots_end();
    automatic.watched_thread = 0;
}

static void start_watcher(uint64_t interval_ns)
{
    snapshots_watch_this_thread();
    sem_init(&automatic.stop, 0, 0);
    automatic.watched_thread = gettid();
    automatic.interval_ns = interval_ns;
    session_enter();
    automatic.start_counts = counters_read(automatic.watched_thread);
    session_leave();
    automatic.start_ns = now_ns(CLOCK_MONOTONIC);
    int error = create_watcher();
    if (error) {
        warn_user("there are no automatic records: their thread could not start (%s).", strerror(error));
        snapshots_end();
        automatic.watched_thread = 0;
    }
}

/* An interval of 0 only stops. */
static void change_watcher(bool only_if_watched, uint64_t interval_ns)
{
    int saved_errno = errno, cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    if (!only_if_watched || automatic.watched_thread == gettid())
        stop_watcher();
    if (interval_ns)
        start_watcher(interval_ns);
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void autoprofile_start(uint64_t interval_ns)
{
    change_watcher(false, interval_ns);
}

void autoprofile_stop(void)
{
    change_watcher(false, 0);
}

void autoprofile_stop_if_watched(void)
{
    /* The watcher ends while another thread holds the lock and waits for it. */
    if (!is_watcher)
        change_watcher(true, 0);
}

void autoprofile_disown(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    automatic.watched_thread = 0;
    snapshots_disown();
}
