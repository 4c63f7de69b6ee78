#include "preload/source/high_descriptor.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "preload/sample/system.h"

/* A descriptor outlives the limit that allowed it, so the limit is raised only for this one call. */
static long copy_past_limit(long fd, struct rlimit limit)
{
    struct rlimit raised = {limit.rlim_max, limit.rlim_max}, latest;

    if (SYSTEM(prlimit64, 0, RLIMIT_NOFILE, &raised, &limit) != 0)
        return -1;
    long copy = SYSTEM(fcntl, fd, F_DUPFD_CLOEXEC, limit.rlim_cur);
    /* Another thread may have set a limit meanwhile. */
    if (SYSTEM(prlimit64, 0, RLIMIT_NOFILE, &limit, &latest) == 0 &&
        memcmp(&latest, &raised, sizeof latest) != 0)
        SYSTEM(prlimit64, 0, RLIMIT_NOFILE, &latest, NULL);
    return copy;
}

/* Ours lie beyond the host's allowance where the hard limit leaves room. Otherwise they stay in its top
 * quarter, or above what nearly any host uses. */
long descriptor_move_high(long fd)
{
    /* The kernel's table reaches to the highest number, and each fork copies it. */
    const uint64_t ample_limit = 4096, highest_cheap_number = 65536;
    struct rlimit limit = {0};
    long moved = -1;

    if (fd < 0)
        return fd;
    SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    if (limit.rlim_cur < limit.rlim_max && limit.rlim_cur <= highest_cheap_number)
        moved = copy_past_limit(fd, limit);
    if (moved < 0)
        moved = SYSTEM(fcntl, fd, F_DUPFD_CLOEXEC, min_u64(limit.rlim_cur, ample_limit) / 4 * 3);
    SYSTEM(close, fd);
    return moved;
}
