#include "cli/model/account.h"

#include <math.h>

bool buckets_are_thinned(const struct process_record *process)
{
    return process->source == SOURCE_PAPI &&
           (process->profil_flags & (PROFIL_RANDOM | PROFIL_WEIGHTED | PROFIL_COMPRESS));
}

static double system_share(const struct cpu_times *cpu)
{
    return cpu->ticked_ns ? (double)excess_u64(cpu->ticked_ns, cpu->ticked_user_ns) / (double)cpu->ticked_ns
                          : 0;
}

/* The clocks say how long the thread was in the kernel, and its leaves say where. They stand for all of that
 * time unless they are fewer than chance explains. */
static void place_kernel_time(struct thread_account *account, const struct thread_record *thread,
                              double periods, double period_s)
{
    double most_s = (thread->kernel_signals ? 1.25 * periods + 3 * sqrt(periods) : periods) * period_s;
    double placed_s = fmin(account->kernel, most_s);

    account->per_period[LEAF_SYSTEM_CALL] = account->per_period[LEAF_PAGE_FAULT] =
        periods > 0 ? placed_s / periods : 0;
    account->kernel -= placed_s;
}

static struct thread_account account_samples(const struct process_record *process,
                                             const struct thread_record *thread, const double *periods,
                                             double wall_s, bool is_final)
{
    double tree_periods = periods[NO_LEAF],
           kernel_periods = periods[LEAF_SYSTEM_CALL] + periods[LEAF_PAGE_FAULT];
    bool is_thinned = buckets_are_thinned(process) && tree_periods > 0;
    double period = process->event_is_clock ? seconds(process->period) : (double)process->period;
    double lost_periods = buckets_are_thinned(process) ? (double)thread->lost_periods
                                                       : fmax((double)thread->periods - tree_periods, 0);
    double kept =
        is_thinned ? fmax((double)thread->periods - lost_periods, 0) * period : tree_periods * period;
    struct thread_account account = {.cpu_s = seconds(thread->cpu.total_ns), .lost = lost_periods * period};

    account.system_s = account.cpu_s * system_share(&thread->cpu);
    if (process->event_is_clock) {
        bool is_wall = process->source == SOURCE_WALL;
        double system = is_wall ? 0 : fmax(account.system_s, kernel_periods * period);
        /* A thread that was killed ran on after its clocks were last read. */
        if (!is_final && !is_wall)
            account.cpu_s = fmax(account.cpu_s, kept + account.lost + system);
        double budget = is_wall ? wall_s : account.cpu_s;
        if (is_thinned)
            kept = fmax(budget - system - account.lost, 0);
        /* A perf clock also runs while a hypervisor has taken the CPU away. */
        double scale = kept + account.lost > budget ? budget / (kept + account.lost) : 1;
        kept *= scale;
        account.lost *= scale;
        double rest = fmax(budget - kept - account.lost, 0);
        account.time.kernel_s = account.kernel = fmin(system, rest);
        account.unsampled = rest - account.kernel;
        place_kernel_time(&account, thread, kernel_periods, period);
    }
    account.per_period[NO_LEAF] = tree_periods > 0 ? kept / tree_periods : 0;
    return account;
}

/* Only `hotbin run` learns of stops, and only roughly. A thread that was running shows them as time that no
 * wrapper saw, and one of the program's own that was in a call counted them as blocked. */
static double stopped_s(const struct run_info *run, const struct process_record *process,
                        const struct thread_record *thread, double wall_s, double unseen_s)
{
    uint64_t from_ns = process->start_unix_ns + (thread->thread_count > 1 ? 0 : thread->started_at_ns);
    double common_s =
        fmin(seconds(excess_u64(run->stops_until_unix_ns, max_u64(from_ns, run->stops_from_unix_ns))),
             wall_s - seconds(excess_u64(run->stops_from_unix_ns, from_ns)));
    double missed_s = seconds(excess_u64(run->stops_until_unix_ns, run->stops_from_unix_ns)) - common_s;
    bool was_stopped = process->pid == run->pid && thread->thread_count == 1;

    if (process->run_id != run->run_id || common_s <= 0)
        return 0;
    return fmax(fmin(unseen_s, fmin(seconds(run->most_stopped_ns), common_s)),
                was_stopped ? seconds(run->least_stopped_ns) - missed_s : 0);
}

/* A call's time includes the wait for a CPU after it was woken, so the blocked leaves give way to the rest.
 */
static void account_off_cpu(struct thread_account *account, const struct model *model,
                            const struct process_record *process, const struct thread_record *thread,
                            const double *periods, double wall_s)
{
    struct thread_time *time = &account->time;
    double left_s = fmax(wall_s - account->cpu_s, 0), blocked_s = periods[LEAF_BLOCKED] / NS_PER_S,
           queued_s = periods[LEAF_QUEUED] / NS_PER_S;

    left_s -= time->queued_s = fmin(fmax(seconds(thread->usage.run_queue_ns), queued_s), left_s);
    account->queued = fmax(time->queued_s - queued_s, 0);
    account->per_period[LEAF_QUEUED] =
        queued_s > 0 ? (time->queued_s - account->queued) / periods[LEAF_QUEUED] : 0;
    if (thread->tid == process->pid)
        left_s -= time->starting_s = fmin(seconds(process->own_start_ns), fmax(left_s - blocked_s, 0));
    left_s -= time->stopped_s =
        fmin(stopped_s(&model->run, process, thread, wall_s, fmax(left_s - blocked_s, 0)), left_s);
    account->per_period[LEAF_BLOCKED] = blocked_s > 0 ? fmin(blocked_s, left_s) / periods[LEAF_BLOCKED] : 0;
    time->blocked_s[WAIT_NONE] = fmax(left_s - blocked_s, 0);
}

struct thread_account account_thread(const struct model *model, const struct process_record *process,
                                     const struct thread_record *thread, const struct node_record *nodes,
                                     size_t count, double wall_s, bool is_final)
{
    double periods[NO_LEAF + 1] = {0};

    for (size_t i = 0; i < count; i++)
        periods[leaf_of(&nodes[i])] += (double)nodes[i].periods;
    struct thread_account account = account_samples(process, thread, periods, wall_s, is_final);
    account_off_cpu(&account, model, process, thread, periods, wall_s);
    for (size_t i = 0; periods[LEAF_BLOCKED] > 0 && i < count; i++)
        if (leaf_of(&nodes[i]) == LEAF_BLOCKED)
            account.time.blocked_s[wait_kind_of(&nodes[i])] +=
                (double)nodes[i].periods * account.per_period[LEAF_BLOCKED];
    return account;
}
