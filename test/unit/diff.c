/* The noise that diff allows for, and the names by which it matches. */
#include <criterion/criterion.h>
#include <math.h>

#include "cli/base/memory.h"
#include "cli/commands/diff/noise.h"
#include "cli/symbols/spelling.h"
#include "test/unit/random.h"

enum { TRIALS = 1500 };

/* A run of `whole` seconds, of which a function truly takes `value`. */
struct truth {
    double value, whole, period;
};

static struct estimate sample_run(uint64_t *seed, struct truth truth)
{
    int hits = 0;

    for (int i = 0, samples = (int)(truth.whole / truth.period + random_fraction(seed)); i < samples; i++)
        hits += random_fraction(seed) < truth.value / truth.whole;
    return (struct estimate){hits * truth.period, truth.whole, truth.period};
}

static double alarm_rate(struct truth before, struct truth after)
{
    uint64_t seed = 31;
    int alarms = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct estimate a = sample_run(&seed, before), b = sample_run(&seed, after);
        alarms += fabs(a.value - b.value) > noise_between(a, b);
    }
    return (double)alarms / TRIALS;
}

Test(noise, an_unchanged_function_is_flagged_at_most_1_time_in_20)
{
    static const double values[] = {0.002, 0.02, 0.1, 0.5, 0.95, 1}, periods[] = {0.005, 0.001, 0.05};

    for (size_t i = 0; i < COUNT_OF(values); i++)
        for (size_t j = 0; j < COUNT_OF(periods); j++)
            for (double whole = 1; whole < 2; whole += 0.7)
                cr_assert_leq(alarm_rate((struct truth){values[i], 1, 0.005},
                                         (struct truth){values[i], whole, periods[j]}),
                              0.06, "%g s of %g s, every %g s", values[i], whole, periods[j]);
}

/* A Poisson variance would give 1 in 200 for half of a run, and none for nine tenths. */
Test(noise, it_is_no_wider_than_it_must_be)
{
    static const double values[] = {0.1, 0.5, 0.9};

    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct truth truth = {values[i], 1, 0.001};
        cr_assert_float_eq(alarm_rate(truth, truth), 0.045, 0.02);
    }
}

Test(noise, a_function_that_makes_a_run_31_percent_slower_is_found)
{
    cr_assert_geq(alarm_rate((struct truth){0.7, 1, 0.005}, (struct truth){1.01, 1.31, 0.005}), 0.999);
}

Test(noise, totals_of_events_that_each_thread_rounds_down_are_seldom_flagged)
{
    enum { THREADS = 64, PERIOD = 1000 };
    uint64_t seed = 32;
    int alarms = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct estimate runs[2] = {{0, 0, PERIOD, THREADS}, {0, 0, PERIOD, THREADS}};
        for (int i = 0; i < 2 * THREADS; i++)
            runs[i % 2].whole += PERIOD * (50 - random_fraction(&seed));
        alarms += fabs(runs[0].whole - runs[1].whole) > noise_of_wholes(runs[0], runs[1]);
    }
    cr_assert_leq(alarms, TRIALS / 20);
    cr_assert_gt(alarms, 0);
}

Test(spelling, each_level_drops_what_it_says)
{
    static const struct {
        const char *name;
        enum spelling spelling;
        const char *expected;
    } cases[] = {
        {"solve.isra.0.constprop.12.cold", SPELLING_SOURCE, "solve"},
        {"solve.part.0._omp_fn.1.cold.2", SPELLING_SOURCE, "solve._omp_fn.1"},
        {"solve.__uniq.1234.llvm.99", SPELLING_SOURCE, "solve"},
        {"main.partition", SPELLING_SOURCE, "main.partition"},
        {".cold", SPELLING_SOURCE, ".cold"},
        {"", SPELLING_NO_SCOPE, ""},
        {"(anonymous namespace)::Grid<int>::at(int) const.isra.0", SPELLING_NO_ARGUMENTS, "Grid<int>::at"},
        {"a::Less<b::C>::operator()(int, int) const &", SPELLING_NO_TEMPLATES, "a::Less::operator()"},
        {"a::operator<<(a::B&, int)", SPELLING_NO_SCOPE, "operator<<"},
        {"dgemm_", SPELLING_NO_SCOPE, "dgemm"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED char *spelt = spell(cases[i].name, cases[i].spelling);
        cr_assert_str_eq(spelt, cases[i].expected);
    }
}
