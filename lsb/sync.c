/* Starts ranks together without a message: they agree on a clock and on a row of windows, and the
 * n-th LSB_Sync of each waits for the n-th window. The state is one thread's at a time, like MPI's. */
#include <liblsb.h>
#include <math.h>

#include "common/clock.h"
#include "lsb/mpi.h"
#include "lsb/session.h"
#include "lsb/words.h"

enum { EXCHANGES = 32, MIN_EXCHANGES = 3, PATIENCE_MS = 20 };

#define MIN_LEAD_NS 100e3
#define MIN_TOLERANCE_NS 10e3
#define MAX_WINDOW_US 3600e6

static struct {
    handle communicator; /* Our copy of the program's; 0 while there are no windows. */
    int64_t offset_ns;   /* Added to our clock, it gives the time since rank 0 laid out the windows. */
    double window_ns, next_start_ns;
} windows;

static int64_t common_time_ns(void)
{
    return (int64_t)now_ns(CLOCK_MONOTONIC) + windows.offset_ns;
}

static void tell_time(int rank)
{
    for (bool is_last = false; !is_last;) {
        mpi_receive(windows.communicator, rank, &is_last, sizeof is_last);
        int64_t answer[] = {(int64_t)now_ns(CLOCK_MONOTONIC), windows.offset_ns};
        mpi_send(windows.communicator, rank, answer, sizeof answer);
    }
}

/* The other's reading lies between our question and its answer, which bounds the clocks' difference. */
static void ask_time(int rank)
{
    int64_t low_ns = INT64_MIN, high_ns = INT64_MAX, answer[2] = {0};
    int64_t deadline_ns = (int64_t)(now_ns(CLOCK_MONOTONIC) + PATIENCE_MS * NS_PER_MS);
    bool is_same_clock = true, is_last = false;

    for (int count = 1; !is_last; count++) {
        int64_t asked_ns = (int64_t)now_ns(CLOCK_MONOTONIC);
        /* Ranks that share a core need a time slice for each exchange. */
        is_last = count == EXCHANGES || (is_same_clock && asked_ns > deadline_ns && count > MIN_EXCHANGES);
        mpi_send(windows.communicator, rank, &is_last, sizeof is_last);
        mpi_receive(windows.communicator, rank, answer, sizeof answer);
        int64_t least_ns = answer[0] - (int64_t)now_ns(CLOCK_MONOTONIC), most_ns = answer[0] - asked_ns;
        low_ns = least_ns > low_ns ? least_ns : low_ns;
        high_ns = most_ns < high_ns ? most_ns : high_ns;
        /* Clocks count from boot, so two that cannot be told apart are one host's. */
        is_same_clock = low_ns <= 0 && high_ns >= 0;
    }
    windows.offset_ns = answer[1] + (is_same_clock ? 0 : low_ns + (high_ns - low_ns) / 2);
}

/* In each round the ranks that know the time tell it to as many more. */
static void agree_on_clock(void)
{
    int rank = 0, size = 1;

    windows.offset_ns = -(int64_t)now_ns(CLOCK_MONOTONIC);
    mpi.Comm_rank(windows.communicator, &rank);
    mpi.Comm_size(windows.communicator, &size);
    for (int64_t knowing = 1; knowing < size; knowing *= 2) {
        if (rank < knowing && rank + knowing < size)
            tell_time((int)(rank + knowing));
        else if (rank >= knowing && rank < 2 * knowing)
            ask_time((int)(rank - knowing));
    }
}

static double largest(double value)
{
    return mpi_maximum(windows.communicator, value);
}

/* Far enough ahead for every rank to hear of it in time, going by how long such news takes. */
static void agree_on_start(void)
{
    double last_arrival_ns = largest((double)common_time_ns());
    double news_ns = largest((double)common_time_ns()) - last_arrival_ns;
    double lead_ns = MIN_LEAD_NS + 4 * news_ns;

    windows.next_start_ns = last_arrival_ns + (windows.window_ns > lead_ns ? windows.window_ns : lead_ns);
}

static void lay_out_windows(double window_us)
{
    if (!(window_us >= 0 && window_us <= MAX_WINDOW_US)) {
        WARN_ONCE("a window must be from 0 to %.0f microseconds, not %g. Using 0.", MAX_WINDOW_US, window_us);
        window_us = 0;
    }
    windows.window_ns = largest(window_us * NS_PER_US);
    agree_on_clock();
    agree_on_start();
}

/* Drops the communicator once MPI has ended. */
static bool check_mpi(void)
{
    bool is_running = false;

    if (session_enter()) {
        is_running = mpi_is_running();
        session_leave();
    }
    if (!is_running)
        windows.communicator = 0;
    return is_running;
}

void(LSB_Sync_init)(uintptr_t communicator, double window)
{
    if (!check_mpi()) {
        WARN_ONCE(
            "LSB_Sync_init found no MPI running. It must follow MPI_Init, under Open MPI or an MPI with "
            "MPICH's ABI.");
        return;
    }
    if (windows.communicator)
        mpi.Comm_free(&windows.communicator);
    windows.communicator = 0;
    mpi.Comm_dup(communicator & mpi.handle_mask, &windows.communicator);
    if (windows.communicator)
        lay_out_windows(window);
}

void LSB_Sync_reset(double window)
{
    if (check_mpi() && windows.communicator)
        lay_out_windows(window);
}

double LSB_Sync(void)
{
    if (windows.communicator && windows.window_ns == 0 && check_mpi())
        agree_on_start();
    if (!windows.communicator) {
        WARN_ONCE("LSB_Sync has no window to wait for, and returns infinity. Call LSB_Sync_init first.");
        return INFINITY;
    }
    double start_ns = windows.next_start_ns, late_ns = (double)common_time_ns() - start_ns;
    windows.next_start_ns += windows.window_ns;
    if (late_ns > 0)
        return late_ns / NS_PER_US;
    while (late_ns < 0)
        late_ns = (double)common_time_ns() - start_ns;
    /* A rank that came in time can still lose its CPU while it waits. */
    return late_ns > MIN_TOLERANCE_NS && late_ns > windows.window_ns / 10 ? late_ns / NS_PER_US : 0;
}
