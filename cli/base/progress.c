#include "cli/base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/base/memory.h"
#include "cli/base/terminal.h"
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
    if (progress->is_shown)
        progress_bar_clear();
}

static char *describe_time_left(uint64_t left_ns)
{
    unsigned long left_s = (left_ns + NS_PER_S - 1) / NS_PER_S;

    return !left_s ? copy_string("")
           : left_s < 3600
               ? format_string(" %lu:%02lu left", left_s / 60, left_s % 60)
               : format_string(" %lu:%02lu:%02lu left", left_s / 3600, left_s / 60 % 60, left_s % 60);
}

void progress_bar_show(size_t done, size_t total, uint64_t left_ns, const char *label)
{
    enum { MIN_LABEL_WIDTH = 4 };
    struct terminal terminal = terminal_for(stderr);
    size_t cells = terminal.width / 5;
    SCOPED char *time = describe_time_left(left_ns),
                *figures = format_string(" %zu/%zu%s  ", done, total, time);
    /* The last column stays free, since some terminals wrap on reaching it. */
    int room = terminal.width - 1 - (int)cells - display_width(figures);

    fputc('\r', stderr);
    set_style(&terminal, STYLE_BAR);
    for (size_t i = 0; i < cells; i++) {
        bool is_filled = (i + 1) * total <= done * cells;
        fputs(terminal.has_unicode ? (is_filled ? "█" : "░") : (is_filled ? "#" : "."), stderr);
    }
    set_style(&terminal, STYLE_PLAIN);
    fputs(figures, stderr);
    if (room >= MIN_LABEL_WIDTH) {
        SCOPED char *fitted = shorten_name(label, room);
        print_padded(stderr, fitted, room);
    }
}

void progress_bar_clear(void)
{
    fprintf(stderr, "\r%*s\r", terminal_for(stderr).width - 1, "");
}
