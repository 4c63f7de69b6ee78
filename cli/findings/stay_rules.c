/* The rules on the time that is not the program's own code: in the kernel, and blocked. */
#include "cli/findings/stake.h"
#include "cli/model/classify.h"
#include "cli/model/names.h"
#include "cli/model/selection.h"
#include "cli/model/stays.h"

/* Such as "read_all (input.c:12) spends 0.31 s in read". */
static char *describe_stay(const struct model *model, const struct stay_sum *sum, double time_s)
{
    SCOPED char *who = sum->function == NOT_FOUND
                           ? copy_string("a thread")
                           : brief_location(function_name(model, sum->function), sum->source);
    SCOPED char *call = sum->call == NOT_FOUND ? NULL : brief_name(function_name(model, sum->call));
    bool is_fault =
        sum->leaf == LEAF_PAGE_FAULT || (sum->leaf == LEAF_BLOCKED && sum->kind == WAIT_FILE && !call);

    return format_string("%s spends %.2f s%s%s%s", who, time_s, is_fault ? " on page faults" : "",
                         call ? " in " : "", call ? call : "");
}

static bool is_working_kernel(const struct model *model, const struct stay *stay, const void *is_waiting)
{
    return stay->leaf < LEAF_BLOCKED && !((const bool *)is_waiting)[stay->node] &&
           category_of(model, stay->node, stay->leaf, stay->kind) != CATEGORY_HOTBIN;
}

/* Returns whether any was large enough. */
static bool name_kernel_causes(const struct model *model, const stay_sums *sums, double system_s, char **text)
{
    size_t named = 0;

    for (; named < min_u64(sums->count, 2) && sums->items[named].seconds >= system_s / 5; named++) {
        SCOPED char *cause = describe_stay(model, &sums->items[named], sums->items[named].seconds);
        append_string(text, "%s%s", named ? ", and " : ": ", cause);
    }
    return named;
}

void find_kernel_time(const struct run *run, struct finding *finding)
{
    const struct model *model = run->model;
    SCOPED bool *is_waiting = find_waits(run);
    SCOPED stay_sums sums = sum_stays(model, is_working_kernel, is_waiting);
    double system_s = 0, placed_s = 0, working_s = 0;
    uint64_t faults = 0;

    FOR_EACH (thread, model->threads) {
        system_s += has_other_time(model) ? thread->time.kernel_s : thread->system_s;
        faults += thread->record.usage.minor_faults + thread->record.usage.major_faults;
    }
    FOR_EACH (stay, model->stays)
        placed_s += stay->leaf < LEAF_BLOCKED ? stay->seconds : 0;
    FOR_EACH (sum, sums)
        working_s += sum->seconds;
    /* A library's own system calls, such as yielding while it waits, are left to its subject. */
    double unplaced_s = fmax(system_s - placed_s - run->explained_s, 0);
    bool has_stacks = placed_s > system_s / 2;
    if (working_s + unplaced_s < 0.25 * model->cpu_s || model->cpu_s <= 0)
        return;
    finding->at_stake_s = saved_without_kernel_s(run, has_stacks ? 1 : (working_s + unplaced_s) / system_s);
    finding->sentence =
        format_string("%s of the CPU time is in the kernel", system_s > model->cpu_s / 2 ? "Most" : "Much");
    has_stacks |= name_kernel_causes(model, &sums, working_s + unplaced_s, &finding->sentence);
    append_string(&finding->sentence, ".");
    finding->evidence = format_string("System time is %.2f of %.2f s", system_s, model->cpu_s);
    /* Even a thousand of them take only a few milliseconds. */
    if ((double)faults * 1e-6 > system_s / 10)
        append_count(&finding->evidence, ", with", faults, "page fault");
    append_string(&finding->evidence,
                  has_stacks || measures_wall_time(model) ? "." : "; wall-time samples show who causes it.");
    finding->command = has_stacks                  ? report_command(model, "kernel", NULL)
                       : measures_wall_time(model) ? report_command(model, "callers", NULL)
                                                   : rerun_command(model, "--source wall", "threads");
}

/* The waits that are most likely a cause come first. The later ones are often only for those. */
static const struct suspects {
    bool are_main_threads;
    unsigned kinds;
} suspects[] = {
    {true, 1 << WAIT_SLEEP | 1 << WAIT_FILE | 1 << WAIT_LOCK},
    {true, 1 << WAIT_PIPE},
    {false, 1 << WAIT_SLEEP | 1 << WAIT_FILE | 1 << WAIT_LOCK},
    {false, 1 << WAIT_PIPE},
    {true, 1 << WAIT_CHILD | 1 << WAIT_IDLE},
};

struct wait_search {
    const struct suspects *suspects;
    const struct process *process;
};

static bool is_in_timed_call(const struct model *model, uint32_t at)
{
    while (at && model->functions.items[model->nodes.items[at].function].kind != FRAME_CALL)
        at = model->nodes.items[at].parent;
    return at;
}

static bool is_suspect(const struct model *model, const struct stay *stay, const void *argument)
{
    const struct wait_search *search = argument;
    const struct thread *thread = &model->threads.items[stay->thread];
    const struct process *process = &model->processes.items[thread->process];
    bool is_main = thread->record.tid == process->record.pid;

    /* A rank's other threads are mostly MPI's, which sleep throughout. */
    return stay->leaf == LEAF_BLOCKED && search->suspects->kinds >> stay->kind & 1 &&
           is_main == search->suspects->are_main_threads &&
           (!search->process || search->process == process) && (is_main || !process->has_joined_job) &&
           !is_in_timed_call(model, stay->node);
}

char *describe_longest_wait(const struct model *model, const struct process *process, double least_s)
{
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        SCOPED stay_sums sums = sum_stays(model, is_suspect, &(struct wait_search){&suspects[i], process});
        const struct stay_sum *longest = NULL;
        double all_s = 0;
        FOR_EACH (sum, sums) {
            longest = longest && longest->most_s >= sum->most_s ? longest : sum;
            all_s += sum->seconds;
        }
        /* Short processes or threads may have waited in turn. */
        if (longest && (longest->most_s >= least_s || all_s >= 2 * least_s))
            return describe_stay(model, longest,
                                 longest->most_s >= least_s ? longest->most_s : longest->seconds);
    }
    return NULL;
}

/* Ranks work side by side, each with its children. Their wait to meet has a rule of its own. */
static double busiest_rank_ready_s(const struct run *run)
{
    const struct model *model = run->model;
    SCOPED double *sums_s = allocate(model->processes.count, sizeof *sums_s);
    SCOPED struct map first_of_rank = {0};
    double most_s = 0;

    FOR_EACH (thread, model->threads)
        sums_s[thread->process] += ready_s(thread);
    FOR_EACH (process, model->processes) {
        uint32_t index = process - model->processes.items;
        uint32_t *first = map_slot(&first_of_rank, process->record.rank, 0);
        *first = *first == NOT_FOUND ? index : *first;
        sums_s[index] += ready_outside_threads_s(process) + run->meeting_s[index];
        sums_s[*first] += *first == index ? 0 : sums_s[index];
        most_s = fmax(most_s, sums_s[*first]);
    }
    return most_s;
}

/* A short thread's wait for a CPU is not measured, and on a busy machine it can be a whole time slice. */
static double most_unmeasured_queue_s(const struct model *model)
{
    const double slice_s = 0.004;
    double threads = 0;

    FOR_EACH (thread, model->threads)
        if (thread->record.thread_count > 1 || !thread->record.usage.run_queue_ns)
            threads += thread->record.tid == model->processes.items[thread->process].record.pid
                           ? 0
                           : thread->record.thread_count;
    return threads * slice_s;
}

static double longest_stop_s(const struct model *model)
{
    double longest_s = 0;

    FOR_EACH (thread, model->threads)
        longest_s = fmax(longest_s, thread->time.stopped_s);
    return longest_s;
}

void find_waiting(const struct run *run, struct finding *finding)
{
    const double noticeable_s = 0.1;
    const struct model *model = run->model;
    /* The parent's clock also has the children that could not be profiled. */
    double unseen_s = is_filtered(model) ? 0 : fmax(seconds(model->run.cpu_ns) - model->cpu_s, 0);
    double idle_s = run->wall_s - (run->ranks ? busiest_rank_ready_s(run) : run->busy_s + unseen_s) -
                    longest_stop_s(model);

    /* Wall samples name the waits themselves. */
    if (measures_wall_time(model) || run->is_cut_short ||
        idle_s < fmax(noticeable_s, most_unmeasured_queue_s(model)))
        return;
    /* Without its end, a process's CPU clock is as old as its last sample, and events may be rare. */
    FOR_EACH (process, model->processes)
        if (process->record.lost_children ||
            (process->record.ending != ENDING_EXIT && process->record.ending != ENDING_EXEC &&
             (!model->method.event_is_clock || process->record.source == SOURCE_NONE)))
            return;
    SCOPED char *cause = describe_longest_wait(model, NULL, idle_s / 3);
    /* A wait that cannot be named is worth a finding only if it is much of the run. */
    if (!cause && idle_s < 0.4 * run->wall_s)
        return;
    finding->at_stake_s = idle_s;
    finding->sentence = format_string(
        "The program sleeps or is blocked for %.0f%% of the time%s%s.", floor(100 * idle_s / run->wall_s),
        cause ? ": " : ", and this profile cannot show what it waits for", cause ? cause : "");
    finding->evidence = format_string("It used %.2f s of CPU in %.2f s.", model->cpu_s, run->wall_s);
    finding->command =
        cause ? report_command(model, "blocked", NULL) : rerun_command(model, "--source wall", "threads");
}
