#include "cli/model/steps.h"

/* The lowest rank's program stands for the step, and not the shell that started it. */
static bool speaks_better(const struct process *a, const struct process *b)
{
    if (a->has_joined_job != b->has_joined_job)
        return a->has_joined_job;
    if (a->record.rank != b->record.rank)
        return (uint32_t)a->record.rank < (uint32_t)b->record.rank;
    return a->wall_s > b->wall_s;
}

static int severity(const struct process *process)
{
    const struct process_record *record = &process->record;

    if (process->is_running)
        return 5;
    if (record->ending == ENDING_EXIT)
        return record->ending_code ? 3 : 1;
    return record->ending == ENDING_SIGNAL ? 4 : record->ending == ENDING_UNKNOWN ? 2 : 0;
}

static void sum_up(struct step *step)
{
    struct map ranks = {0};

    step->start_unix_ns = UINT64_MAX;
    FOR_EACH_PROCESS_OF (process, step) {
        const struct process_record *record = &process->record;
        step->start_unix_ns = min_u64(step->start_unix_ns, record->start_unix_ns);
        step->end_unix_ns = max_u64(step->end_unix_ns, record->start_unix_ns + record->seen_at_ns);
        step->cpu_s += process->cpu_s;
        if (!step->speaker || speaks_better(process, step->speaker))
            step->speaker = process;
    }
    step->end_unix_ns = max_u64(step->end_unix_ns, step->start_unix_ns);
    step->worst = step->speaker;
    FOR_EACH_PROCESS_OF (process, step) {
        if (process->record.rank != NO_RANK) {
            *map_slot(&ranks, process->record.rank, 0) = 0;
            step->last_rank = max_u64(step->last_rank, process->record.rank);
        }
        step->job_size = max_u64(step->job_size, process->record.job_size);
        if (process->has_joined_job == step->speaker->has_joined_job &&
            severity(process) > severity(step->worst))
            step->worst = process;
    }
    step->rank_count = ranks.count;
    map_free(&ranks);
}

void steps_finish(struct model *model)
{
    uint32_t count = census_step_count(model->options.census);
    SCOPED struct step *all = allocate(count + 1, sizeof *all);

    FOR_EACH (process, model->processes) {
        process->step = census_step_of(model->options.census, &process->record);
        if (process->step != NO_STEP)
            PUSH(all[process->step].processes, process);
    }
    for (uint32_t number = 1; number <= count; number++) {
        struct step *step = &all[number];
        if (!step->processes.count)
            continue;
        step->number = number;
        sum_up(step);
        PUSH(model->steps, *step);
        model->rank_count = max_u64(model->rank_count, step->rank_count);
        model->job_size = max_u64(model->job_size, step->job_size);
    }
}

static int compare_number(const void *number, const void *step)
{
    return COMPARE(*(const uint32_t *)number, ((const struct step *)step)->number);
}

const struct step *find_step(const struct model *model, uint32_t number)
{
    return model->steps.count
               ? bsearch(&number, model->steps.items, model->steps.count, sizeof(struct step), compare_number)
               : NULL;
}

static step_list sort_steps(const struct model *model, int (*compare)(const void *, const void *))
{
    step_list steps = {0};

    FOR_EACH (step, model->steps)
        PUSH(steps, step);
    SORT(steps, compare);
    return steps;
}

static int compare_lengths(const void *left, const void *right)
{
    const struct step *a = *(const struct step *const *)left, *b = *(const struct step *const *)right;

    return step_wall_s(a) != step_wall_s(b) ? COMPARE(step_wall_s(b), step_wall_s(a))
                                            : COMPARE(a->number, b->number);
}

step_list longest_steps(const struct model *model, size_t most)
{
    step_list steps = sort_steps(model, compare_lengths);

    steps.count = min_u64(steps.count, most);
    return steps;
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE((*(const struct step *const *)left)->start_unix_ns,
                   (*(const struct step *const *)right)->start_unix_ns);
}

double time_in_steps_s(const struct model *model)
{
    step_list steps = sort_steps(model, compare_starts);
    uint64_t covered_ns = 0, until_ns = 0;

    FOR_EACH (step, steps) {
        covered_ns += excess_u64((*step)->end_unix_ns, max_u64((*step)->start_unix_ns, until_ns));
        until_ns = max_u64(until_ns, (*step)->end_unix_ns);
    }
    free(steps.items);
    return seconds(covered_ns);
}

char *step_prefix(const struct model *model, uint32_t number)
{
    return has_several_steps(model) ? format_string("Step %u: ", number) : copy_string("");
}

char *describe_rank(const struct model *model, const struct process *process)
{
    return has_several_steps(model) && process->step != NO_STEP
               ? format_string("rank %d of step %u", process->record.rank, process->step)
               : format_string("rank %d", process->record.rank);
}
