#include "preload/sample/system.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

int (*fast_clock_gettime)(clockid_t, struct timespec *);
size_t kernel_page_bytes = PAGE_BYTES;

signal_mask signals_block(void)
{
    signal_mask all = ~(signal_mask)0, previous = 0;

    SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    return previous;
}

void signals_restore(signal_mask mask)
{
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static uint64_t claimed_bytes;

bool pages_claim(size_t bytes)
{
    enum { SHARE_OF_LIMIT = 8 };
    uint64_t allowed_bytes = max_u64(resource_limit(RLIMIT_AS) / SHARE_OF_LIMIT, 4 * MIB);

    if (__atomic_add_fetch(&claimed_bytes, bytes, __ATOMIC_RELAXED) <= allowed_bytes)
        return true;
    pages_release(bytes);
    return false;
}

void pages_release(size_t bytes)
{
    __atomic_sub_fetch(&claimed_bytes, bytes, __ATOMIC_RELAXED);
}

void *pages_map(size_t bytes)
{
    if (!pages_claim(bytes))
        return NULL;
    long address =
        SYSTEM(mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0)
        pages_release(bytes);
    return address < 0 ? NULL : (void *)address;
}

void pages_unmap(void *pages, size_t bytes)
{
    if (!pages)
        return;
    SYSTEM(munmap, pages, bytes);
    pages_release(bytes);
}

/* The kernel copies a signal mask in before it rejects the operation, and no sandbox forbids the call. */
bool page_is_readable(uintptr_t address)
{
    enum { NO_SUCH_OPERATION = -1 };
    uintptr_t page = address & -(uintptr_t)PAGE_BYTES;

    return page && SYSTEM(rt_sigprocmask, NO_SUCH_OPERATION, page, NULL, sizeof(signal_mask)) == -EINVAL;
}

bool memory_copy(void *to, uintptr_t from, size_t bytes)
{
    const struct iovec ours = {to, bytes}, theirs = {(void *)from, bytes};
    long result = SYSTEM(process_vm_readv, SYSTEM(gettid, 0), &ours, 1, &theirs, 1, 0);

    if (result >= 0 || result == -EFAULT)
        return result == (long)bytes;
    /* A sandbox forbids the call. That leaves a moment between the probe and the copy. */
    if (!page_is_readable(from) || !page_is_readable(from + bytes - 1))
        return false;
    memcpy(to, (const void *)from, bytes);
    return true;
}

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0, 0};

    if (LIKELY(fast_clock_gettime))
        fast_clock_gettime(clock, &now);
    else
        SYSTEM(clock_gettime, clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

/* Linux encodes a thread's three CPU clocks in the clock's id. */
enum cpu_clock { CPU_CLOCK_TICKED, CPU_CLOCK_TICKED_USER, CPU_CLOCK_EXACT };

static clockid_t cpu_clock(uint32_t tid, enum cpu_clock which)
{
    enum { PER_THREAD = 4 };

    return (clockid_t)(~tid << 3 | PER_THREAD | which);
}

clockid_t user_cpu_clock(uint32_t tid)
{
    return cpu_clock(tid, CPU_CLOCK_TICKED_USER);
}

bool read_cpu_times(uint32_t tid, struct cpu_times *times)
{
    times->ticked_user_ns = clock_ns(cpu_clock(tid, CPU_CLOCK_TICKED_USER));
    times->ticked_ns = clock_ns(cpu_clock(tid, CPU_CLOCK_TICKED));
    times->total_ns = clock_ns(cpu_clock(tid, CPU_CLOCK_EXACT));
    return times->total_ns != 0;
}

uint64_t resource_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    SYSTEM(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

void word_wait(const uint32_t *word, uint32_t value, uint64_t timeout_ns)
{
    struct timespec timeout = timespec_from_ns(timeout_ns);

    SYSTEM(futex, word, FUTEX_WAIT_PRIVATE, value, timeout_ns ? &timeout : NULL);
}

void word_wake_all(const uint32_t *word)
{
    SYSTEM(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void word_await_zero(const uint32_t *word, uint64_t timeout_ns)
{
    uint64_t deadline_ns = 0;

    for (uint32_t value; (value = __atomic_load_n(word, __ATOMIC_SEQ_CST));) {
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        if (!deadline_ns)
            deadline_ns = now_ns + timeout_ns;
        if (now_ns >= deadline_ns)
            return;
        word_wait(word, value, deadline_ns - now_ns);
    }
}

enum { UNLOCKED, LOCKED, CONTENDED };

void lock_acquire(struct lock *lock)
{
    uint32_t expected = UNLOCKED;

    if (__atomic_compare_exchange_n(&lock->state, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        word_wait(&lock->state, CONTENDED, 0);
}

void lock_release(struct lock *lock)
{
    if (__atomic_exchange_n(&lock->state, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSTEM(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
