#include "cli/subjects/energy/sums.h"

#include <math.h>

#include "cli/model/model.h"

struct energy_series unknown_series(const char *domain, size_t points)
{
    struct energy_series series = {domain, .joules = NAN, .mean_watts = NAN, .peak_watts = NAN,
                                   .points = allocate(points, sizeof *series.points)};

    for (size_t i = 0; i < points; i++)
        series.points[i] = (struct energy_point){NAN, NAN};
    return series;
}

void find_peak(struct energy_series *series, size_t points)
{
    for (size_t i = 0; i < points; i++)
        series->peak_watts = fmax(series->peak_watts, series->points[i].watts);
}

static double add_known(double sum, double value)
{
    return isnan(sum) ? value : isnan(value) ? sum : sum + value;
}

static bool is_socket_part(const struct energy_series *series)
{
    return series->kind == ENERGY_PACKAGE || (series->kind == ENERGY_DRAM && !series->stands_still);
}

/* The platform holds all else, unless it reads less than its parts, as it does on some boards. */
static void choose_parts(struct energy_host *host)
{
    struct energy_series *platform = NULL;
    double parts_joules = 0;

    FOR_EACH (series, host->domains) {
        parts_joules = add_known(parts_joules, is_socket_part(series) ? series->joules : 0);
        platform = series->kind == ENERGY_PLATFORM ? series : platform;
    }
    bool uses_platform = platform && platform->joules >= parts_joules;
    FOR_EACH (series, host->domains)
        series->is_in_total = uses_platform ? series == platform : is_socket_part(series);
}

void sum_domains(struct energy_host *host)
{
    struct energy_series *total = &host->total;
    double least_s = host->span_s;

    choose_parts(host);
    *total = unknown_series(TOTAL_DOMAIN, host->times.count);
    FOR_EACH (part, host->domains) {
        least_s = part->is_in_total ? fmin(least_s, part->measured_s) : least_s;
        if (!part->is_in_total || isnan(part->joules))
            continue;
        bool is_first = isnan(total->joules);
        double so_far = 0;
        for (size_t i = 0; i < host->times.count; i++) {
            struct energy_point *sum = &total->points[i], point = part->points[i];
            so_far = isnan(point.joules) ? so_far : point.joules;
            *sum = (struct energy_point){add_known(sum->joules, so_far),
                                         is_first ? point.watts : sum->watts + point.watts};
        }
        total->joules = add_known(total->joules, part->joules);
        total->mean_watts = add_known(total->mean_watts, part->mean_watts);
    }
    total->measured_s = isnan(total->joules) ? 0 : least_s;
    find_peak(total, host->times.count);
}

size_t reading_after(const struct energy_host *host, uint64_t unix_ns)
{
    size_t low = 0;

    for (size_t high = host->times.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (host->times.items[middle] < unix_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double mean_watts_between(const struct energy_host *host, uint64_t from_unix_ns, uint64_t to_unix_ns)
{
    const uint64_t *times = host->times.items, last_ns = times[host->times.count - 1];
    double joules = 0;

    if (max_u64(from_unix_ns, last_ns) < min_u64(to_unix_ns, host->end_unix_ns))
        return NAN;
    for (size_t i = max_u64(reading_after(host, from_unix_ns + 1), 1);
         i < host->times.count && times[i - 1] < to_unix_ns; i++)
        joules += host->total.points[i].watts *
                  seconds(excess_u64(min_u64(times[i], to_unix_ns), max_u64(times[i - 1], from_unix_ns)));
    return joules / seconds(to_unix_ns - from_unix_ns);
}

/* Between two readings the host's power is taken as even. */
static double joules_until(const struct energy_host *host, uint64_t unix_ns)
{
    const struct energy_point *points = host->total.points;
    size_t after = reading_after(host, unix_ns);

    if (after == 0 || after == host->times.count)
        return after ? host->total.joules : 0;
    const uint64_t *times = &host->times.items[after];
    return points[after].joules - (points[after].joules - points[after - 1].joules) *
                                      seconds(times[0] - unix_ns) / seconds(times[0] - times[-1]);
}

/* Hosts are read at different moments, so the job gets even steps of its own. */
static void lay_out_job(struct energy_model *energy)
{
    struct energy_host *job = &energy->job;
    uint64_t first_ns = UINT64_MAX;

    FOR_EACH (host, energy->hosts) {
        first_ns = min_u64(first_ns, host->times.items[0]);
        job->end_unix_ns = max_u64(job->end_unix_ns, host->end_unix_ns);
        job->interval_ns = max_u64(job->interval_ns, host->interval_ns);
    }
    uint64_t span_ns = job->end_unix_ns - first_ns;
    uint64_t steps = min_u64(max_u64(span_ns / job->interval_ns, 1), MAX_ENERGY_READINGS);
    job->span_s = seconds(span_ns);
    if (energy->hosts.count == 1) {
        FOR_EACH (host, energy->hosts)
            FOR_EACH (time, host->times)
                PUSH(job->times, *time);
        return;
    }
    for (uint64_t i = 0; i <= steps; i++)
        PUSH(job->times, first_ns + (uint64_t)((unsigned __int128)span_ns * i / steps));
}

void sum_hosts(struct energy_model *energy)
{
    struct energy_host *job = &energy->job;
    struct energy_series *total = &job->total;
    double least_share = energy->hosts_without ? 0 : 1;

    if (energy->hosts.count)
        lay_out_job(energy);
    *total = unknown_series(TOTAL_DOMAIN, job->times.count);
    FOR_EACH (host, energy->hosts) {
        if (isnan(host->total.joules))
            continue;
        bool is_first = isnan(total->joules);
        for (size_t i = 0; i < job->times.count; i++) {
            struct energy_point *sum = &total->points[i];
            double watts = i ? mean_watts_between(host, job->times.items[i - 1], job->times.items[i]) : NAN;
            *sum = (struct energy_point){add_known(sum->joules, joules_until(host, job->times.items[i])),
                                         is_first ? watts : sum->watts + watts};
        }
        total->joules = add_known(total->joules, host->total.joules);
        total->mean_watts = add_known(total->mean_watts, host->total.mean_watts * host->span_s / job->span_s);
        least_share = fmin(least_share, measured_share(host, &host->total));
    }
    total->measured_s = isnan(total->joules) ? 0 : least_share * job->span_s;
    find_peak(total, job->times.count);
}

series_list list_series(const struct energy_model *energy)
{
    series_list all = {0};

    if (energy->hosts.count)
        PUSH(all, {&energy->job, &energy->job.total});
    FOR_EACH (host, energy->hosts) {
        if (has_several_hosts(energy))
            PUSH(all, {host, &host->total});
        FOR_EACH (series, host->domains)
            PUSH(all, {host, series});
    }
    return all;
}
