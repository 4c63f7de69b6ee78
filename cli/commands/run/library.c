#include "cli/commands/run/library.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/memory.h"
#include "cli/commands/run/alias.h"
#include "common/settings.h"

#define LIBRARY_NAME "libhotbin.so"

static bool alias_is_local;

const char *find_library(void)
{
    static char *library;

    if (library)
        return library;
    SCOPED char *command = realpath("/proc/self/exe", NULL);
    if (!command)
        fail("cannot find its own installation: %s. Is /proc mounted?", strerror(errno));
    SCOPED char *expected = sibling_path(command, "../lib/" LIBRARY_NAME);
    library = realpath(expected, NULL);
    if (!library)
        fail("cannot find %s: %s. Keep bin/ and lib/ side by side, or run 'make install' again.", expected,
             strerror(errno));
    if (needs_alias(library)) {
        SCOPED char *real = library;
        library = make_alias(real, &alias_is_local);
    }
    return library;
}

void warn_if_library_is_local(void)
{
    if (alias_is_local)
        warn_user(
            "ranks on other hosts will not find %s, and run unprofiled. LD_PRELOAD cannot name the path of "
            "this installation; set XDG_CACHE_HOME to a shared folder without a space, colon or dollar sign.",
            find_library());
}

void preload_library(void)
{
    SCOPED char *list = copy_string(find_library()),
                *others = copy_string(getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "");

    for (char *rest = others, *other; (other = strsep(&rest, ": "));)
        if (*other && strcmp(base_name(other), LIBRARY_NAME) != 0)
            append_string(&list, ":%s", other);
    setenv("LD_PRELOAD", list, 1);
}

static char **probe_environment(const char *question, const char *source, const char *event,
                                const char *count)
{
    VECTOR(char *) environment = {0};

    PUSH(environment, format_string("LD_PRELOAD=%s", find_library()));
    PUSH(environment, format_string(PROBE_VARIABLE "=%s", question));
    PUSH(environment, copy_string("HOTBIN_OUTPUT=unused"));
    PUSH(environment, format_string("HOTBIN_SOURCE=%s", source));
    PUSH(environment, format_string("HOTBIN_EVENT=%s", event ? event : ""));
    PUSH(environment, format_string("HOTBIN_COUNT=%s", count ? count : ""));
    for (char **entry = environ; *entry; entry++)
        if (!starts_with(*entry, SETTING_PREFIX) && !starts_with(*entry, "LD_PRELOAD="))
            PUSH(environment, copy_string(*entry));
    PUSH(environment, NULL);
    return environment.items;
}

static char *ask_library(const char *question, const char *source, const char *event, const char *count)
{
    SCOPED char **environment = probe_environment(question, source, event, count);
    char answer[2 * KIB] = "";
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0)
        fail("cannot make a pipe: %s. Raise 'ulimit -n'.", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int error = posix_spawn(&child, "/proc/self/exe", &actions, NULL, (char *[]){"hotbin", "--version", NULL},
                            environment);
    posix_spawn_file_actions_destroy(&actions);
    for (char **entry = environment; *entry; entry++)
        free(*entry);
    close(ends[1]);
    if (error)
        fail("cannot start a process: %s.", strerror(error));
    ssize_t length = read(ends[0], answer, sizeof answer - 1);
    close(ends[0]);
    waitpid(child, NULL, 0);
    if (length <= 0 || starts_with(answer, "hotbin "))
        return format_string("%s does not load or start. Rebuild hotbin on this machine.", find_library());
    return strcmp(answer, PROBE_SUCCESS) == 0 ? NULL : copy_string(answer);
}

char *probe_sampling(const char *source, const char *event, const char *count)
{
    return ask_library("1", source, event, count);
}

uint64_t probe_mpi_wrapper_ns(void)
{
    SCOPED char *answer = ask_library(PROBE_MPI_COST, "timer", NULL, NULL);

    return answer ? strtoull(answer, NULL, 10) : 0;
}
