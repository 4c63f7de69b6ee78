#include "cli/findings/findings.h"

#include <string.h>

#include "cli/model/notes.h"

/* Less than this is lost in the noise of starting a process. */
#define NOTICEABLE_S 0.02

enum need {
    SAMPLES = 1,   /* Enough to rank functions. */
    PROCESSES = 2, /* Whole ones, and of a single run. */
};

static const struct rule {
    const char *name;
    rule_function *find;
    unsigned needs;
    double min_share;         /* Of the run, for the time at stake. */
    const char *yields_to[4]; /* Earlier rules that say it better, if they have half as much at stake. */
} rules[] = {
    {"standstill", find_standstill, PROCESSES, 0.25},
    {"late-rank", find_late_rank, PROCESSES, 0.05},
    {"small-messages", find_small_messages, PROCESSES, 0.05},
    {"mpi-time", find_mpi_time, PROCESSES, 0.10, {"small-messages", "standstill"}},
    {"mpi-startup", find_mpi_startup, PROCESSES, 0.25},
    {"serial", find_serial_part, PROCESSES, 0.10},
    {"openmp-imbalance", find_openmp_imbalance, PROCESSES, 0.05},
    {"openmp-barriers", find_openmp_barriers, PROCESSES, 0.10},
    {"openmp-locks", find_openmp_locks, PROCESSES, 0.05},
    {"fine-regions", find_fine_regions, PROCESSES, 0.10},
    {"oversubscribed", find_oversubscription, PROCESSES, 0.10},
    {"cpu-contention", find_cpu_contention, PROCESSES, 0.15, {"oversubscribed"}},
    {"uneven-threads", find_uneven_threads, PROCESSES, 0.15},
    {"kernel", find_kernel_time, 0, 0.25},
    {"waiting", find_waiting, PROCESSES, 0.40, {"mpi-time", "late-rank", "openmp-locks", "standstill"}},
    {"overhead", find_overhead, PROCESSES, 0.10},
    {"allocator", find_allocator, SAMPLES, 0.05},
    {"locks", find_locks, SAMPLES, 0.05, {"openmp-locks"}},
    {"hot-spot", find_hot_spot, SAMPLES, 0.05},
    {"few-samples", find_few_samples},
};

static unsigned needs_met(const struct model *model)
{
    return (model->samples && !has_too_few_samples(model) ? SAMPLES : 0) |
           (model->options.tid == ANY && count_runs(model) == 1 && !repeats_a_rank(model) ? PROCESSES : 0);
}

static void finding_free(struct finding *finding)
{
    free(finding->sentence);
    free(finding->evidence);
    free(finding->command);
}

static bool is_worth_saying(const struct run *run, const struct rule *rule, const struct finding *finding,
                            const struct finding *earlier, size_t earlier_count)
{
    if (!finding->sentence || finding->at_stake_s < fmax(rule->min_share * run->wall_s, NOTICEABLE_S))
        return false;
    for (size_t i = 0; i < COUNT_OF(rule->yields_to) && rule->yields_to[i]; i++)
        for (const struct finding *other = earlier; other < earlier + earlier_count; other++)
            if (strcmp(other->rule, rule->yields_to[i]) == 0 && other->at_stake_s >= finding->at_stake_s / 2)
                return false;
    return true;
}

/* Those without a time come last, in the table's order. */
static void insert_by_stake(struct finding *found, size_t count, struct finding finding)
{
    for (; count && fmax(found[count - 1].at_stake_s, 0) < finding.at_stake_s; count--)
        found[count] = found[count - 1];
    found[count] = finding;
}

struct findings findings_of(const struct model *model)
{
    struct run run = run_of(model);
    struct finding found[COUNT_OF(rules)];
    struct findings findings = {0};
    unsigned met = needs_met(model);
    size_t count = 0;

    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        struct finding finding = {rule->name, NAN};
        if (!(rule->needs & ~met))
            rule->find(&run, &finding);
        if (finding.at_stake_s > run.wall_s)
            finding.at_stake_s = run.wall_s;
        if (is_worth_saying(&run, rule, &finding, found, count))
            insert_by_stake(found, count++, finding);
        else
            finding_free(&finding);
    }
    /* The doubt about the samples comes last, and is never crowded out. */
    size_t reserved = has_too_few_samples(model);
    for (size_t i = 0; i < count; i++) {
        if (findings.count + reserved < MAX_FINDINGS || i + reserved == count)
            findings.items[findings.count++] = found[i];
        else
            finding_free(&found[i]);
    }
    free(run.is_idle_routine);
    return findings;
}

bool has_finding(const struct findings *findings, const char *rule)
{
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].rule, rule) == 0)
            return true;
    return false;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        finding_free(&findings->items[i]);
}
