#include "cli/base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

struct progress progress_begin(const char *activity, size_t files)
{
    return (struct progress){activity, files,
                             isatty(STDERR_FILENO) ? now_ns(CLOCK_MONOTONIC) + NS_PER_S : UINT64_MAX};
}

void progress_show(struct progress *progress, size_t done)
{
    if (now_ns(CLOCK_MONOTONIC) < progress->next_at_ns)
        return;
    progress->next_at_ns = now_ns(CLOCK_MONOTONIC) + 100 * NS_PER_MS;
    progress->is_shown = true;
    fprintf(stderr, "\rhotbin: %s file %zu of %zu", progress->activity, done, progress->files);
    fflush(stderr);
}

void progress_end(const struct progress *progress)
{
    enum { LINE_WIDTH = 50 };

    if (progress->is_shown)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
