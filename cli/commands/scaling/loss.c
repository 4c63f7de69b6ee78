#include "cli/commands/scaling/loss.h"

#include <math.h>

#include "cli/base/statistics.h"
#include "cli/commands/diff/noise.h"

struct amount *new_parts(const struct study *study, size_t count)
{
    return allocate(count * study->runs.count, sizeof(struct amount));
}

void add_booking(struct amount *part, const struct booking *booking)
{
    part[booking->run].time_s += booking->time_s;
    part[booking->run].sampled_s += booking->per_sample_s > 0 ? booking->time_s : 0;
    part[booking->run].variance += booking->per_sample_s * booking->time_s;
}

static void add_amount(struct amount *sum, const struct amount *more)
{
    sum->time_s += more->time_s;
    sum->sampled_s += more->sampled_s;
    sum->variance += more->variance;
}

void add_up_tree(const struct study *study, struct amount *parts)
{
    for (size_t node = study->nodes.count - 1; node > 0; node--)
        for (size_t run = 0; run < study->runs.count; run++)
            add_amount(part_at(study, parts, study->nodes.items[node].parent) + run,
                       part_at(study, parts, node) + run);
}

double mean_time_s(const struct amount *part, const struct point *point)
{
    double sum_s = 0;

    for (uint32_t i = 0; i < point->run_count; i++)
        sum_s += part[point->first_run + i].time_s;
    return sum_s / point->run_count;
}

static struct estimate estimate_at(const struct study *study, const struct amount *part,
                                   const struct point *point, double factor)
{
    const struct study_run *run = &study->runs.items[point->first_run];
    struct amount sum = {0};

    for (uint32_t i = 0; i < point->run_count; i++)
        add_amount(&sum, &part[point->first_run + i]);
    double per_sample_s = sum.sampled_s > 0 ? sum.variance / sum.sampled_s
                                            : run->model->metric.period / run->workers.seen_count;
    return (struct estimate){factor * sum.sampled_s / point->run_count, factor * point->wall_s,
                             factor * per_sample_s / point->run_count};
}

static double sum_of_squares(const struct amount *part, const struct point *point)
{
    double mean_s = mean_time_s(part, point), sum = 0;

    for (uint32_t i = 0; i < point->run_count; i++)
        sum += pow(part[point->first_run + i].time_s - mean_s, 2);
    return sum;
}

/* Student's t for 95%, within 1% from 3 degrees on. */
static double t_95(uint32_t degrees)
{
    return degrees == 1 ? 12.706 : degrees == 2 ? 4.303 : Z_95 + 2.372 / degrees + 3.9 / degrees / degrees;
}

/* Both sides are taken to vary alike once the base is scaled, so repeats of one side are enough. */
static double noise_of_repeats(const struct study *study, const struct amount *part, double factor)
{
    uint32_t base_runs = study->base->run_count, target_runs = study->target->run_count,
             degrees = base_runs + target_runs - 2;
    double squares =
        factor * factor * sum_of_squares(part, study->base) + sum_of_squares(part, study->target);

    return degrees ? t_95(degrees) * sqrt(squares / degrees * (1.0 / base_runs + 1.0 / target_runs)) : NAN;
}

struct loss loss_of(const struct study *study, const struct amount *part)
{
    double factor = ideal_factor(study, study->target);
    struct loss loss = {mean_time_s(part, study->base), mean_time_s(part, study->target)};
    struct estimate ideal = estimate_at(study, part, study->base, factor),
                    real = estimate_at(study, part, study->target, 1);

    loss.loss_s = loss.target_s - factor * loss.base_s;
    loss.noise_s = fmax(ideal.value + real.value > 0 ? noise_between(ideal, real) : NAN,
                        noise_of_repeats(study, part, factor));
    return loss;
}

bool is_noise(struct loss loss)
{
    const double least_s = 0.0005;

    return fabs(loss.loss_s) <= fmax(loss.noise_s, least_s);
}

const char *verdict_of(struct loss loss)
{
    return is_noise(loss) ? "noise" : loss.loss_s > 0 ? "loss" : "gain";
}
