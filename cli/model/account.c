#include "cli/model/account.h"

#include <math.h>

#include "cli/model/model.h"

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

struct thread_account account_thread(const struct process_record *process, const struct thread_record *thread,
                                     double tree_periods, double wall_s, bool is_final)
{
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
        /* A thread that was killed ran on after its clocks were last read. */
        if (!is_final && !is_wall)
            account.cpu_s = fmax(account.cpu_s, kept + account.lost + account.system_s);
        double budget = is_wall ? wall_s : account.cpu_s, system = is_wall ? 0 : account.system_s;
        if (is_thinned)
            kept = fmax(budget - system - account.lost, 0);
        /* A perf clock also runs while a hypervisor has taken the CPU away. */
        double scale = kept + account.lost > budget ? budget / (kept + account.lost) : 1;
        kept *= scale;
        account.lost *= scale;
        double rest = fmax(budget - kept - account.lost, 0);
        account.kernel = fmin(system, rest);
        account.unsampled = rest - account.kernel;
    }
    account.per_period = tree_periods > 0 ? kept / tree_periods : 0;
    return account;
}
