#include "cli/commands/watch/watch.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/terminal.h"
#include "cli/commands/run/child.h"
#include "cli/commands/watch/display.h"
#include "cli/read/folder.h"
#include "common/clock.h"

/* The pause is this many times a frame's CPU time at least, which leaves the cores to the job. */
enum { PAUSE_PER_WORK = 9 };
#define MAX_FRAME_BYTES MIB
#define WAITING_POLL_NS (200 * NS_PER_MS)

struct watcher {
    char *path; /* NULL until there is a profile in this folder. */
    uint64_t interval_ns;
    bool is_on_screen, was_on_screen;
    int signals;
    sigset_t inherited_mask;
    pid_t child;
    char *frame, *status;
    size_t frame_count;
};

static uint64_t parse_interval(const char *value)
{
    char *end;
    double interval_s = strtod(value, &end);

    if (end == value || *end || !(interval_s >= 0.05 && interval_s <= 86400))
        fail("--interval cannot be '%s': give seconds, from 0.05 to 86400.", value);
    return (uint64_t)(interval_s * 1e9);
}

/* A signal that we were started to ignore stays ignored. */
static void take_signals(struct watcher *watcher)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH, SIGCHLD};
    struct sigaction action;
    sigset_t set;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    watcher->signals = signalfd(-1, &set, SFD_CLOEXEC);
    if (watcher->signals < 0)
        fail("cannot watch: %s. Try again without --watch.", strerror(errno));
    sigprocmask(SIG_BLOCK, &set, &watcher->inherited_mask);
}

static void give_signals_back(const struct watcher *watcher)
{
    close(watcher->signals);
    sigprocmask(SIG_SETMASK, &watcher->inherited_mask, NULL);
}

static void redraw(const struct watcher *watcher)
{
    if (watcher->is_on_screen)
        display_draw(watcher->frame ? watcher->frame : "", watcher->status ? watcher->status : "");
}

/* The last frame stays in the scrollback. With `number`, we end by that signal, as the shell expects. */
static _Noreturn void quit(const struct watcher *watcher, int number)
{
    if (watcher->child > 0) {
        kill(watcher->child, SIGKILL);
        waitpid(watcher->child, NULL, 0);
    }
    display_close();
    fputs(watcher->is_on_screen && watcher->frame ? watcher->frame : "", stdout);
    fflush(stdout);
    give_signals_back(watcher);
    if (number)
        raise(number);
    exit(0);
}

static void suspend(struct watcher *watcher)
{
    display_close();
    raise(SIGSTOP);
    watcher->is_on_screen = watcher->was_on_screen && display_is_possible();
    if (watcher->is_on_screen)
        display_open();
    redraw(watcher);
}

/* Waits for one key or signal, or for the time. Returns whether the window's size has changed. */
static bool handle_event(struct watcher *watcher, int timeout_ms)
{
    struct pollfd sources[] = {{watcher->signals, POLLIN}, {display_keyboard(), POLLIN}};
    struct signalfd_siginfo event;
    char key;

    if (poll(sources, COUNT_OF(sources), timeout_ms) <= 0)
        return false;
    if (sources[1].revents && (read(sources[1].fd, &key, 1) != 1 || key == 'q'))
        quit(watcher, 0);
    if (!sources[0].revents || read(watcher->signals, &event, sizeof event) != sizeof event)
        return false;
    if (event.ssi_signo == SIGTSTP)
        suspend(watcher);
    else if (event.ssi_signo != SIGCHLD && event.ssi_signo != SIGWINCH)
        quit(watcher, (int)event.ssi_signo);
    return event.ssi_signo == SIGWINCH && watcher->is_on_screen;
}

static void pause_for(struct watcher *watcher, uint64_t pause_ns)
{
    for (uint64_t end_ns = now_ns(CLOCK_MONOTONIC) + pause_ns, left_ns;
         (left_ns = excess_u64(end_ns, now_ns(CLOCK_MONOTONIC)));)
        if (handle_event(watcher, (int)(left_ns / NS_PER_MS) + 1))
            return;
}

static uint64_t used_cpu_ns(void)
{
    struct rusage usage;

    getrusage(RUSAGE_CHILDREN, &usage);
    return now_ns(CLOCK_PROCESS_CPUTIME_ID) + usage_cpu_ns(&usage);
}

static void become_frame(const struct watcher *watcher, int capture)
{
    give_signals_back(watcher);
    if (capture < 0)
        return;
    terminal_imitate(terminal_for(stdout));
    dup2(capture, STDOUT_FILENO);
    dup2(capture, STDERR_FILENO);
}

/* Returns true in the child. A frame may fail, as when the chosen rank has not started; the next may not. */
static bool make_frame(struct watcher *watcher)
{
    int capture = watcher->is_on_screen ? memfd_create("frame", MFD_CLOEXEC) : -1, status = 0;
    struct file_content content;

    fputs(!watcher->is_on_screen && watcher->frame_count++ ? "\n" : "", stdout);
    fflush(stdout);
    watcher->child = watcher->is_on_screen && capture < 0 ? -1 : fork();
    if (watcher->child < 0) {
        int error = errno;
        display_close();
        fail("cannot start a process for the next frame: %s. Try again without --watch.", strerror(error));
    }
    if (watcher->child == 0) {
        become_frame(watcher, capture);
        return true;
    }
    while (waitpid(watcher->child, &status, WNOHANG) == 0)
        handle_event(watcher, -1);
    watcher->child = 0;
    if (capture < 0) {
        if (WIFSIGNALED(status))
            quit(watcher, WTERMSIG(status));
        return false;
    }
    read_descriptor(capture, MAX_FRAME_BYTES, &content);
    close(capture);
    free(watcher->frame);
    watcher->frame = content.bytes;
    return false;
}

static void set_status(struct watcher *watcher, char *status)
{
    free(watcher->status);
    watcher->status = status;
    redraw(watcher);
}

static void show_waiting(struct watcher *watcher)
{
    const char *path = watcher->path ? watcher->path : "this folder";

    if (!watcher->is_on_screen && !watcher->status)
        warn_user("waiting for a profile in %s; Ctrl-C stops that.", path);
    set_status(watcher, format_string("Waiting for a profile in %s; q quits.", path));
}

static void show_refreshed(struct watcher *watcher, uint64_t pause_ns)
{
    time_t now = time(NULL);
    char clock[16] = "";

    strftime(clock, sizeof clock, "%T", localtime(&now));
    set_status(watcher, format_string("%s, every %.3g s; q quits. Watching %s", clock,
                                      round((double)pause_ns / 1e7) / 100, watcher->path));
}

char *watch_job(char *operand, const char *interval)
{
    struct watcher watcher = {operand, interval ? parse_interval(interval) : NS_PER_S};
    enum job_state state;

    /* A frame goes out in one write. */
    setvbuf(stdout, NULL, _IOFBF, 64 * KIB);
    watcher.is_on_screen = watcher.was_on_screen = display_is_possible();
    take_signals(&watcher);
    for (;;) {
        uint64_t start_cpu_ns = used_cpu_ns();
        watcher.path = watcher.path ? watcher.path : find_newest_profile();
        state = watcher.path ? job_state_of(watcher.path) : JOB_NOT_STARTED;
        if (state == JOB_ENDED || state == JOB_SILENT)
            break;
        if (watcher.is_on_screen)
            display_open();
        if (state == JOB_NOT_STARTED) {
            show_waiting(&watcher);
            pause_for(&watcher, min_u64(watcher.interval_ns, WAITING_POLL_NS));
            continue;
        }
        if (make_frame(&watcher))
            return watcher.path;
        uint64_t pause_ns = max_u64(watcher.interval_ns, PAUSE_PER_WORK * (used_cpu_ns() - start_cpu_ns));
        show_refreshed(&watcher, pause_ns);
        pause_for(&watcher, pause_ns);
    }
    display_close();
    give_signals_back(&watcher);
    if (!operand && !watcher.frame_count && state == JOB_ENDED)
        warn_user("the newest profile here, %s, has ended. To wait for a job, name its folder.",
                  watcher.path);
    if (state == JOB_SILENT)
        warn_user("the job has no recorded end, but has shown no sign of life for %d s, so this is the last "
                  "report.",
                  SILENCE_LIMIT_S);
    fputs(watcher.frame_count ? "\n" : "", stdout);
    free(watcher.frame);
    free(watcher.status);
    return watcher.path;
}
