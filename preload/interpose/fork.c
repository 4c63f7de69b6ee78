/* The ways to fork that pthread_atfork does not cover. */
#include <unistd.h>

#include "preload/core/process.h"
#include "preload/interpose/next.h"

EXPORT_SINCE(_Fork, "2.34");

EXPORT pid_t hotbin_local__Fork(void)
{
    pid_t (*next)(void) = NEXT_NAMED("_Fork");

    if (!process_is_profiled())
        return next();
    process_before_fork();
    pid_t child = next();
    if (child == 0)
        process_after_fork_in_child();
    else
        process_after_fork_in_parent();
    return child;
}

/* The parent leaves from inside libc, so only the child or a failure comes back. */
EXPORT int daemon(int keeps_folder, int keeps_stdio)
{
    process_expect_ending(ENDING_EXIT, 0);
    int result = NEXT(daemon)(keeps_folder, keeps_stdio);
    process_expect_ending(ENDING_UNKNOWN, 0);
    return result;
}
