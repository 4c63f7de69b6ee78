#include "preload/private/leftovers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "preload/sample/system.h"

/* One call tells which of many numbers are open. */
static bool look_at(struct pollfd *numbers, size_t count)
{
    return SYSTEM(ppoll, numbers, count, &(struct timespec){0}, NULL, 0) >= 0;
}

void descriptors_note(struct free_descriptors *before)
{
    const size_t wanted = COUNT_OF(before->numbers) / 2;
    uint64_t limit = resource_limit(RLIMIT_NOFILE), next = 0;

    for (before->count = 0; before->count < wanted && next < limit;) {
        struct pollfd *batch = before->numbers + before->count;
        size_t count = min_u64(COUNT_OF(before->numbers) - before->count, limit - next);
        for (size_t i = 0; i < count; i++)
            batch[i] = (struct pollfd){.fd = (int)next++};
        if (!look_at(batch, count))
            return;
        for (size_t i = 0; i < count; i++)
            if (batch[i].revents & POLLNVAL)
                before->numbers[before->count++] = batch[i];
    }
}

/* The folder has two links, and one for each thread. */
static bool is_only_thread(void)
{
    struct stat threads = {0};

    return SYSTEM(newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0) == 0 && threads.st_nlink == 3;
}

void descriptors_close_new(struct free_descriptors *before)
{
    if (!look_at(before->numbers, before->count))
        return;
    for (size_t i = 0; i < before->count; i++)
        if (!(before->numbers[i].revents & POLLNVAL) && is_only_thread())
            SYSTEM(close, before->numbers[i].fd);
}

struct loader_state loader_state_find(void)
{
    const ElfW(Sym) *symbol = NULL;
    Dl_info home;

    if (!dladdr1(dlsym(RTLD_DEFAULT, "_rtld_global"), &home, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return (struct loader_state){0};
    return (struct loader_state){home.dli_saddr, symbol->st_size};
}

/* The locks are ordinary recursive mutexes, which name their holder. */
static void find_held_locks(struct loader_locks *locks)
{
    long thread = SYSTEM(gettid, 0);

    locks->count = 0;
    for (size_t at = 0; at + sizeof(pthread_mutex_t) <= locks->state.bytes; at += _Alignof(pthread_mutex_t)) {
        pthread_mutex_t *mutex = (pthread_mutex_t *)(locks->state.start + at);
        if (mutex->__data.__owner == thread && mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE &&
            mutex->__data.__lock && mutex->__data.__count && locks->count < COUNT_OF(locks->held)) {
            locks->held[locks->count].mutex = mutex;
            locks->held[locks->count++].depth = mutex->__data.__count;
        }
    }
}

void loader_locks_note(struct loader_locks *before)
{
    before->state = loader_state_find();
    find_held_locks(before);
}

void loader_locks_release_new(const struct loader_locks *before)
{
    struct loader_locks now = {before->state};

    find_held_locks(&now);
    for (size_t i = 0; i < now.count; i++) {
        unsigned surplus = now.held[i].depth;
        for (size_t k = 0; k < before->count; k++)
            if (before->held[k].mutex == now.held[i].mutex)
                surplus -= before->held[k].depth;
        while (surplus--)
            pthread_mutex_unlock(now.held[i].mutex);
    }
}
