/* Energy from a counter to the model, against sums that the tests keep themselves. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/base/files.h"
#include "cli/model/load.h"
#include "cli/model/model.h"
#include "cli/subjects/energy/energy.h"
#include "cli/subjects/energy/poller/meter.h"
#include "cli/subjects/energy/poller/series_file.h"
#include "cli/subjects/energy/sums.h"
#include "test/unit/random.h"

#define UJ_PER_J 1000000ULL
#define USUAL_RANGE_UJ 262143328850ULL
#define TICK_NS (100 * NS_PER_MS)

Test(meter, any_number_of_wraps_and_failed_reads_sum_exactly)
{
    uint64_t seed = 1;

    for (int trial = 0; trial < 200; trial++) {
        struct meter meter = {UJ_PER_J + random_below(&seed, 500 * UJ_PER_J)};
        uint64_t first_uj = random_below(&seed, meter.range_uj), used_uj = 0;
        meter_advance(&meter, first_uj, 0);
        for (uint64_t tick = 1; tick <= 500; tick++) {
            bool fails = tick % 4 && random_below(&seed, 3) == 0;
            used_uj += random_below(&seed, meter.range_uj / 4);
            struct energy_value value = meter_advance(
                &meter, fails ? ENERGY_NOT_READ : (first_uj + used_uj) % meter.range_uj, tick * TICK_NS);
            cr_assert_eq(value.energy_uj, fails ? ENERGY_NOT_READ : used_uj);
            cr_assert_eq(value.unknown_ns, 0);
        }
    }
}

static struct energy_value after_step(uint64_t range_uj, uint64_t from_j, uint64_t to_j, uint64_t elapsed_s)
{
    struct meter meter = {range_uj};

    meter_advance(&meter, from_j * UJ_PER_J, 0);
    return meter_advance(&meter, to_j * UJ_PER_J, elapsed_s * NS_PER_S);
}

static void assert_value(struct energy_value value, uint64_t joules, uint64_t unknown_s)
{
    cr_assert_eq(value.energy_uj / UJ_PER_J, joules);
    cr_assert_eq(value.unknown_ns, unknown_s * NS_PER_S);
}

Test(meter, a_gap_that_could_hide_a_wrap_is_unknown)
{
    assert_value(after_step(USUAL_RANGE_UJ, 100, 9100, 260), 9000, 0);
    assert_value(after_step(USUAL_RANGE_UJ, 100, 9100, 263), 0, 263);
    assert_value(after_step(0, 100, 9100, 60), 9000, 0);
    assert_value(after_step(0, 100, 9100, 66), 0, 66);
}

Test(meter, a_reset_is_not_taken_for_a_wrap)
{
    assert_value(after_step(USUAL_RANGE_UJ, 262100, 57, 1), 100, 0);
    assert_value(after_step(USUAL_RANGE_UJ, 90000, 57, 1), 0, 1);
    assert_value(after_step(0, 262100, 57, 1), 0, 1);
}

static char folder[] = "/tmp/hotbin-unit-XXXXXX";

static void make_folder(void)
{
    cr_assert(mkdtemp(folder));
}

static void remove_folder(void)
{
    string_list files = list_files(folder, FILE_SUFFIX);

    FOR_EACH (path, files)
        unlink(*path);
    string_list_free(&files);
    rmdir(folder);
}

TestSuite(series, .init = make_folder, .fini = remove_folder);

static struct series_file begin_series(const char *host, uint64_t start_ns)
{
    struct energy_domain package = energy_domain_named(NULL, "package-0", 0);
    struct energy_source source = {"a test", {&package, 1}};
    struct process_record process = {
        .start_unix_ns = NS_PER_S + start_ns, .period = 1, .source = SOURCE_NONE};
    struct series_file file;

    snprintf(process.host, sizeof process.host, "%s", host);
    cr_assert_eq(
        series_file_create(&file, &(struct series_plan){folder, NULL, &process, &source, NULL, TICK_NS}), 0);
    file.energy->has_program = true;
    return file;
}

static void write_steady(const char *host, uint64_t start_ns, uint64_t ticks, uint64_t watts)
{
    struct series_file file = begin_series(host, start_ns);

    for (uint64_t tick = 0; tick <= ticks; tick++)
        series_file_add(&file, tick * TICK_NS, &(struct energy_value){tick * watts * UJ_PER_J / 10});
    series_file_finish(&file);
}

static struct model *load(void)
{
    return model_load(folder, &(struct load_options){ANY, ANY, ANY});
}

Test(series, days_of_readings_stay_bounded_even_and_exact_without_an_end)
{
    enum { TICKS = 2 * 24 * 36000 + 7 };
    struct series_file file = begin_series("a", 0);
    uint64_t seed = 2, used_uj = 0;

    for (uint64_t tick = 0; tick <= TICKS; tick++) {
        used_uj += tick ? 10 * UJ_PER_J + random_below(&seed, UJ_PER_J) : 0;
        series_file_add(&file, tick * TICK_NS + random_below(&seed, NS_PER_MS),
                        &(struct energy_value){used_uj});
    }
    struct model *model = load();
    const struct energy_host *host = energy_of(model)->hosts.items;
    cr_assert(host->times.count > MAX_ENERGY_READINGS / 2 && host->times.count <= MAX_ENERGY_READINGS);
    cr_assert_float_eq(host->total.joules, (double)used_uj / UJ_PER_J, 1e-3);
    cr_assert_eq(host->interval_ns, 128 * TICK_NS);
    for (size_t i = 1; i + 1 < host->times.count; i++) {
        cr_assert_float_eq(seconds(host->times.items[i] - host->times.items[i - 1]), 12.8, 0.01,
                           "reading %zu", i);
        cr_assert_float_eq(host->total.points[i].watts, 105, 2);
    }
    model_free(model);
    series_file_finish(&file);
}

Test(series, a_last_reading_close_to_the_one_before_makes_no_peak)
{
    struct series_file file = begin_series("a", 0);

    series_file_add(&file, 0, &(struct energy_value){0});
    series_file_add(&file, TICK_NS, &(struct energy_value){10 * UJ_PER_J});
    series_file_add(&file, TICK_NS + NS_PER_US, &(struct energy_value){10 * UJ_PER_J + UJ_PER_J / 10});
    series_file_finish(&file);
    struct model *model = load();
    cr_assert_float_eq(energy_of(model)->job.total.joules, 10.1, 1e-9);
    cr_assert_float_eq(energy_of(model)->job.total.peak_watts, 101, 0.01);
    model_free(model);
}

Test(series, hosts_that_are_read_out_of_step_add_up)
{
    uint64_t seed = 3;
    double joules = 0, watts = 0, integral = 0;

    for (int i = 0; i < 20; i++) {
        SCOPED char *host = format_string("node%d", i);
        uint64_t ticks = 50 + random_below(&seed, 50), own_watts = 50 + random_below(&seed, 300);
        write_steady(host, random_below(&seed, NS_PER_S), ticks, own_watts);
        joules += (double)(ticks * own_watts) / 10;
        watts += (double)own_watts;
    }
    struct model *model = load();
    const struct energy_host *job = &energy_of(model)->job;
    for (size_t i = 1; i < job->times.count; i++)
        integral += job->total.points[i].watts * seconds(job->times.items[i] - job->times.items[i - 1]);
    cr_assert_float_eq(job->total.joules, joules, 1e-6);
    cr_assert_float_eq(integral, joules, 1e-6);
    cr_assert_float_eq(job->total.mean_watts * job->span_s, joules, 1e-6);
    cr_assert_float_eq(job->total.peak_watts, watts, 1e-6);
    model_free(model);
}

Test(series, two_pollers_of_one_host_never_count_a_moment_twice)
{
    write_steady("a", 0, 20, 100);
    write_steady("a", 10 * TICK_NS, 20, 100);
    write_steady("a", 12 * TICK_NS, 5, 100);
    struct model *model = load();
    const struct energy_host *job = &energy_of(model)->job;
    /* The interval in which one takes over from the other is unknown. */
    cr_assert_float_eq(job->total.joules, 290, 1e-6);
    cr_assert_float_eq(job->total.mean_watts, 100, 1e-6);
    cr_assert_float_eq(measured_share(job, &job->total), 29.0 / 30, 1e-6);
    model_free(model);
}
