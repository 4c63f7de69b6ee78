/* hotbin calibrate: measures the kernel's part of a sample on each source, with an empty handler, and
 * the calls that hotbin makes often. */
#include "cli/commands/calibrate.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/options.h"
#include "cli/commands/commands.h"
#include "cli/commands/run/events.h"
#include "cli/commands/run/library.h"
#include "common/clock.h"
#include "common/folder.h"

enum { ROUNDS = 2001, PERIOD_NS = 250000 };

static volatile sig_atomic_t signal_count;

static void count_signal(int number)
{
    (void)number;
    signal_count++;
}

static uint64_t median_ns(uint64_t (*measure)(void))
{
    uint64_t times_ns[ROUNDS];

    for (int i = 0; i < ROUNDS; i++)
        if (!(times_ns[i] = measure()))
            return 0;
    qsort(times_ns, ROUNDS, sizeof *times_ns, compare_u64);
    return times_ns[ROUNDS / 2];
}

/* Spins on the clock until a signal has come, and returns the gap that it left; 0 if none comes. */
static uint64_t time_next_signal(void)
{
    uint64_t older_ns = now_ns(CLOCK_MONOTONIC), last_ns = older_ns, deadline_ns = last_ns + NS_PER_S;

    for (sig_atomic_t seen = signal_count; signal_count == seen; last_ns = now_ns(CLOCK_MONOTONIC)) {
        if (last_ns > deadline_ns)
            return 0;
        older_ns = last_ns;
    }
    return now_ns(CLOCK_MONOTONIC) - older_ns;
}

static void (*timed_step)(void);

static uint64_t time_step(void)
{
    enum { REPEATS = 10 };
    uint64_t start_ns = now_ns(CLOCK_MONOTONIC);

    for (int i = 0; i < REPEATS; i++)
        timed_step();
    return max_u64((now_ns(CLOCK_MONOTONIC) - start_ns) / REPEATS, 1);
}

static uint64_t measure_step(void (*step)(void))
{
    timed_step = step;
    return median_ns(time_step);
}

static void signal_self(void)
{
    raise(SIGIO);
}

static void read_clock(void)
{
    now_ns(CLOCK_MONOTONIC);
}

static uint64_t measure_perf_event(void)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = PERIOD_NS,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);

    if (fd < 0)
        return 0;
    uint64_t cost_ns = fcntl(fd, F_SETOWN, getpid()) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0
                           ? median_ns(time_next_signal)
                           : 0;
    close(fd);
    return cost_ns;
}

static uint64_t measure_wall_timer(void)
{
    timer_t timer;

    if (timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGIO},
                     &timer) != 0)
        return 0;
    timer_settime(timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, PERIOD_NS}}, NULL);
    uint64_t cost_ns = median_ns(time_next_signal);
    timer_delete(timer);
    return cost_ns;
}

/* Changes this process's signals, and starts PAPI in it. */
static struct costs measure_costs(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGIO, count_signal);
    /* A CPU timer rides on a tick that comes anyway, so it costs only the signal. */
    struct costs costs = {measure_perf_event(), measure_step(signal_self), measure_wall_timer(),
                          measure_step(read_clock), probe_mpi_wrapper_ns()};
    if (papi_trial_open()) {
        costs.papi_read_ns = measure_step(papi_trial_read);
        costs.papi_start_stop_ns = measure_step(papi_trial_restart);
    }
    return costs;
}

/* Returns 0 or an errno value. */
static int keep_costs(const char *path, const struct costs *costs)
{
    SCOPED char *folder = sibling_path(path, "");
    int error = make_folders(folder);

    return error ? error : keys_write(path, cost_keys, costs, false);
}

static struct costs measure_costs_apart(void)
{
    struct costs costs = {0};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        fail("cannot make a pipe: %s. Raise 'ulimit -n'.", strerror(errno));
    pid_t child = fork_or_fail();
    if (child == 0) {
        /* Should our parent be killed, its locks must not live on here. */
        dup2(ends[1], STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        costs = measure_costs();
        _exit(write(STDOUT_FILENO, &costs, sizeof costs) != sizeof costs);
    }
    close(ends[1]);
    if (read(ends[0], &costs, sizeof costs) != sizeof costs)
        warn_user("the calibration failed, so overheads are estimates. Try 'hotbin calibrate'.");
    close(ends[0]);
    waitpid(child, NULL, 0);
    return costs;
}

struct calibration recent_calibration(void)
{
    const uint64_t max_age_s = 3600, now_s = now_ns(CLOCK_REALTIME) / NS_PER_S;
    SCOPED char *path = costs_path(this_host());
    struct calibration calibration = {0};
    struct stat status;

    if (path && stat(path, &status) == 0 && now_s - (uint64_t)status.st_mtime < max_age_s) {
        keys_read(path, cost_keys, &calibration.costs);
        calibration.measured_unix_s = status.st_mtime;
    }
    if (calibration.costs.clock_read_ns)
        return calibration;
    calibration = (struct calibration){measure_costs_apart(), now_s};
    if (calibration.costs.clock_read_ns && (!path || keep_costs(path, &calibration.costs) != 0))
        warn_user("cannot keep the calibration, so overheads are estimates. Set XDG_CACHE_HOME to a folder "
                  "that you can write to.");
    return calibration;
}

static void print_cost(const char *what, uint64_t cost_ns)
{
    if (cost_ns)
        printf("%-44s %7" PRIu64 " ns\n", what, cost_ns);
    else
        printf("%-44s not available; see 'hotbin doctor'\n", what);
}

int calibrate_main(char **words)
{
    static const struct usage usage = {"calibrate", "",
                                       "Measures what a sample costs on this host, and keeps the result for "
                                       "you.\nReports of runs on this host then base their overhead on it."};
    struct arguments arguments = parse_arguments(&usage, words);
    SCOPED char *path = costs_path(this_host());

    if (arguments.operands.count)
        fail("calibrate takes no arguments.");
    if (!path)
        fail("there is nowhere to keep the result. Set HOME or XDG_CACHE_HOME.");
    struct costs costs = measure_costs();
    print_cost("a PAPI sample's interrupt and signal", costs.papi_signal_ns);
    print_cost("a CPU timer's signal", costs.timer_signal_ns);
    print_cost("a wall timer's interrupt and signal", costs.wall_signal_ns);
    print_cost("a read of the clock", costs.clock_read_ns);
    print_cost("an MPI wrapper", costs.mpi_wrapper_ns);
    print_cost("PAPI_read", costs.papi_read_ns);
    print_cost("PAPI_stop and PAPI_start", costs.papi_start_stop_ns);
    int error = keep_costs(path, &costs);
    if (error)
        fail("cannot write %s: %s. Set XDG_CACHE_HOME to a folder that you can write to.", path,
             strerror(error));
    printf("Kept in %s.\n", path);
    return 0;
}
