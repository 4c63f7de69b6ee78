/* The ways to fork that pthread_atfork does not cover. */
#include <unistd.h>

#include "preload/interpose/next.h"
#include "preload/process.h"

EXPORT pid_t _Fork(void)
{
    if (!process_is_profiled())
        return NEXT(_Fork)();
    process_before_fork();
    pid_t child = NEXT(_Fork)();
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
