/* The bins of durations, and the statistics that come from them. */
#include <criterion/criterion.h>
#include <math.h>

#include "cli/subjects/regions/load.h"
#include "test/unit/random.h"

Test(bins, every_duration_lies_in_its_bin_which_is_narrow_and_follows_the_last)
{
    uint64_t seed = 21;

    for (int i = 0; i < 100000; i++) {
        uint64_t ns = random_next(&seed) >> random_below(&seed, 64);
        uint32_t bin = duration_bin(ns);
        cr_assert(bin_first_ns(bin) <= ns && ns <= bin_last_ns(bin) &&
                  bin >> REGION_ROW_BITS < REGION_BIN_ROWS);
        cr_assert_leq(bin_last_ns(bin) - bin_first_ns(bin), ns / REGION_ROW_LENGTH);
        cr_assert(bin == 0 || bin_last_ns(bin - 1) + 1 == bin_first_ns(bin));
    }
}

Test(median, the_ranks_are_those_of_the_binomial_tables)
{
    static const uint64_t ranks[][2] = {{0, 0},   {5, 0},    {6, 1},      {8, 1},      {9, 2},       {20, 6},
                                        {41, 14}, {100, 40}, {1000, 469}, {1001, 470}, {10000, 4902}};

    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        cr_assert_leq(ranks[i][1] - median_interval_rank(ranks[i][0]), ranks[i][0] > 1000);
}

/* Skewed, as timings are, with a median of 1 ms. */
static struct region draw_region(uint64_t *seed, int count, bool is_binned)
{
    struct region region = {.min_ns = UINT64_MAX};
    struct region_times_record row = {.row = ROW_OF_DURATIONS};

    region.durations.is_binned = is_binned;
    for (int i = 0; i < count; i++) {
        double chance = random_fraction(seed);
        uint64_t ns = (uint64_t)(1e6 * sqrt(chance / (1 - chance)));
        region.min_ns = min_u64(region.min_ns, ns);
        region.max_ns = max_u64(region.max_ns, ns);
        row.values[i % REGION_ROW_LENGTH] = ns + 1;
        if ((i + 1) % REGION_ROW_LENGTH == 0 || i + 1 == count) {
            durations_add(&region.durations, &row);
            row = (struct region_times_record){.row = ROW_OF_DURATIONS};
        }
    }
    durations_finish(&region.durations);
    return region;
}

Test(median, its_interval_covers_the_truth_about_95_times_in_100)
{
    enum { TRIALS = 2000 };
    static const int counts[] = {17, 100, 1500};
    uint64_t seed = 22;

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int covered = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            struct region region = draw_region(&seed, counts[i], counts[i] > EXACT_DURATIONS);
            struct interval interval = region_median_interval_s(&region);
            covered += interval.low <= 1e-3 && 1e-3 <= interval.high;
            durations_free(&region.durations);
        }
        cr_assert_float_eq((double)covered / TRIALS, 0.955, 0.025, "%d of %d", covered, TRIALS);
    }
}

Test(percentiles, those_from_bins_are_within_four_in_a_thousand_of_the_exact_ones)
{
    for (uint64_t trial = 1; trial <= 50; trial++) {
        struct region exact = draw_region(&(uint64_t){trial << 32}, (int)trial * 20, false),
                      binned = draw_region(&(uint64_t){trial << 32}, (int)trial * 20, true);
        for (int percent = 0; percent <= 100; percent += 5) {
            double truth = region_percentile_s(&exact, percent / 100.0);
            cr_assert_float_eq(region_percentile_s(&binned, percent / 100.0), truth, 0.004 * truth);
        }
        durations_free(&exact.durations);
        durations_free(&binned.durations);
    }
}
