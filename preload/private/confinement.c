#include "preload/private/confinement.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/private/guard.h"
#include "preload/sample/system.h"

int import_succeeds(void)
{
    return 0;
}

int import_fails(void)
{
    return -1;
}

static void *give_nothing(void)
{
    return NULL;
}

static int give_error(void)
{
    return EPERM;
}

static const char *explain_dlopen(void)
{
    return "hotbin lets PAPI open no further library";
}

static int skip_sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    (void)number, (void)action;
    if (previous)
        *previous = (struct sigaction){0};
    return 0;
}

static long write_elsewhere(int fd, const void *buffer, size_t bytes)
{
    long written =
        fd == STDOUT_FILENO || fd == STDERR_FILENO ? (long)bytes : SYSTEM(write, fd, buffer, bytes);

    return written < 0 ? -1 : written;
}

static _Noreturn void leave_by_exit(int status)
{
    guard_escape("called exit");
    for (;;)
        SYSTEM(exit_group, status);
}

static _Noreturn void leave_by_abort(void)
{
    guard_escape("called abort");
    abort();
}

/* clang-format off */
static const struct redirect replacements[] = {
    /* A child would be preloaded, and start a PAPI that does the same. */
    {"fork", import_fails}, {"vfork", import_fails}, {"daemon", import_fails}, {"system", import_fails},
    {"popen", give_nothing}, {"posix_spawn", give_error}, {"posix_spawnp", give_error},
    {"pthread_create", give_error},
    /* glibc crashes on RTLD_GLOBAL outside the first namespace. */
    {"dlopen", give_nothing}, {"dlmopen", give_nothing}, {"dlerror", explain_dlopen},
    /* The two libcs would hand out the same keys, and keep the values in the same place. */
    {"pthread_key_create", give_error}, {"__pthread_key_create", give_error},
    {"pthread_setspecific", give_error}, {"pthread_getspecific", give_nothing},
    {"sigaction", skip_sigaction}, {"signal", give_nothing}, {"__sysv_signal", give_nothing},
    {"sigprocmask", import_succeeds}, {"pthread_sigmask", import_succeeds},
    {"alarm", import_succeeds}, {"setitimer", import_fails}, {"timer_create", import_fails},
    {"sched_setaffinity", import_fails}, {"chdir", import_fails},
    {"write", write_elsewhere}, {"__write", write_elsewhere},
    {"dprintf", import_fails}, {"__dprintf_chk", import_fails},
    {"exit", leave_by_exit}, {"_exit", leave_by_exit}, {"_Exit", leave_by_exit}, {"quick_exit", leave_by_exit},
    {"abort", leave_by_abort}, {"__stack_chk_fail", leave_by_abort},
    {0}};
/* clang-format on */

/* The private libc starts out with the host's own list, which its setenv would write to. */
static void copy_environment(struct link_map *libc)
{
    __typeof__(calloc) *allocate = dlsym(libc, "calloc");
    char ***variables = dlsym(libc, "environ");
    size_t count = 0;

    while (environ && environ[count])
        count++;
    *variables = allocate(count + 1, sizeof *environ);
    if (*variables && count)
        memcpy(*variables, environ, count * sizeof *environ);
}

void confine(const struct link_namespace *space)
{
    static const char *const streams[] = {"stdin", "stdout", "stderr"};
    int (*at_exit)(void (*)(int), void *) = dlsym(space->libc, "on_exit");

    FOR_EACH_PRIVATE_OBJECT (object, space->libc)
        exports_redirect(object, replacements);
    /* Within libc, err and error reach exit directly. */
    at_exit(leave_by_exit, NULL);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        (*(FILE **)dlsym(space->libc, streams[i]))->_fileno = -1;
    copy_environment(space->libc);
}
