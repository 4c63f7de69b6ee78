/* The noise of a scaling loss. */
#include <criterion/criterion.h>
#include <math.h>

#include "cli/commands/scaling/loss.h"
#include "test/unit/random.h"

enum { TRIALS = 1000, MOST_REPEATS = 4, PERIODS = 400 };

#define PERIOD_S 0.005

/* Sampled, a part is a share of each of the run's periods. Timed, it varies by about 5% between runs. */
static struct booking measure(uint64_t *seed, uint32_t run, uint32_t workers, double share, bool is_sampled)
{
    double sum = 0;

    for (int i = 0; i < (is_sampled ? PERIODS : 12); i++)
        sum += is_sampled ? random_fraction(seed) < share : random_fraction(seed) - 0.5;
    double time_s = is_sampled ? sum * PERIOD_S : share * PERIODS * PERIOD_S * (1 + 0.05 * sum);
    return (struct booking){run, .time_s = time_s / workers,
                            .per_sample_s = is_sampled ? PERIOD_S / workers : 0};
}

static double alarm_rate(uint32_t workers, uint32_t repeats, double base_share, double share, bool is_sampled)
{
    static struct model model = {.metric.period = PERIOD_S};
    struct workers counts[] = {{.count = 1, .seen_count = 1}, {.count = workers, .seen_count = workers}};
    struct point points[] = {{"", 0, repeats, &counts[0], PERIODS * PERIOD_S},
                             {"", repeats, repeats, &counts[1], PERIODS * PERIOD_S / workers}};
    struct study_run runs[2 * MOST_REPEATS];
    struct study study = {.runs = {runs, (size_t)2 * repeats}, .base = &points[0], .target = &points[1]};
    uint64_t seed = 47;
    int alarms = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct amount part[2 * MOST_REPEATS] = {0};
        for (uint32_t run = 0; run < 2 * repeats; run++) {
            runs[run] = (struct study_run){.model = &model, .workers = counts[run >= repeats]};
            struct booking booking =
                measure(&seed, run, runs[run].workers.count, run < repeats ? base_share : share, is_sampled);
            add_booking(part, &booking);
        }
        alarms += !is_noise(loss_of(&study, part));
    }
    return (double)alarms / TRIALS;
}

Test(scaling, a_part_that_scales_ideally_is_flagged_about_1_time_in_20_or_less)
{
    static const double shares[] = {0.01, 0.2, 0.9};
    const double most = 0.05 + 3 * sqrt(0.05 * 0.95 / TRIALS);

    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        for (uint32_t repeats = 1; repeats <= MOST_REPEATS; repeats++) {
            cr_expect_leq(alarm_rate(8, repeats, shares[i], shares[i], true), most);
            cr_expect(repeats == 1 || alarm_rate(8, repeats, shares[i], shares[i], false) <= most);
        }
    }
}

Test(scaling, a_part_that_takes_twice_as_long_in_sum_is_flagged)
{
    cr_expect_geq(alarm_rate(8, 1, 0.2, 0.4, true), 0.99);
    cr_expect_geq(alarm_rate(8, 3, 0.2, 0.4, false), 0.99);
}
