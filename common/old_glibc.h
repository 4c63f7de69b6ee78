/* What we use of newer glibcs, for a build against one from 2.28 on. The Makefile puts this before every
 * source file. */
#pragma once

#include <features.h>

#if !__GLIBC_PREREQ(2, 30)
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* Setting the date during this wait changes its length. */
static inline int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    const long long ns_per_s = 1000000000;
    struct timespec now, date;

    clock_gettime(clock, &now);
    clock_gettime(CLOCK_REALTIME, &date);
    long long end_ns = (date.tv_sec + deadline->tv_sec - now.tv_sec) * ns_per_s + date.tv_nsec +
                       deadline->tv_nsec - now.tv_nsec;
    date.tv_sec = end_ns / ns_per_s;
    date.tv_nsec = end_ns % ns_per_s;
    return sem_timedwait(semaphore, &date);
}
#endif

#if !__GLIBC_PREREQ(2, 32)
#include <signal.h>
#include <stdio.h>

static inline const char *strerrordesc_np(int error)
{
    /* The linker warns of their names without the underscore. */
    return error >= 0 && error < _sys_nerr ? _sys_errlist[error] : NULL;
}

static inline const char *sigabbrev_np(int number)
{
    extern const char *const sys_sigabbrev[];

    return number >= 0 && number < NSIG ? sys_sigabbrev[number] : NULL;
}
#endif

#if !__GLIBC_PREREQ(2, 34)
#include <dirent.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define _SC_MINSIGSTKSZ 249

#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

static inline void closefrom(int lowest)
{
    DIR *folder = opendir("/proc/self/fd");

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && fd >= lowest && fd != dirfd(folder))
            close(fd);
    }
    if (folder)
        closedir(folder);
}
#endif
