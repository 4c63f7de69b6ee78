/* Reads the pollers' files, and joins them into each host's series. */
#include <math.h>
#include <string.h>

#include "cli/model/model.h"
#include "cli/model/selection.h"
#include "cli/model/steps.h"
#include "cli/read/image.h"
#include "cli/read/proc.h"
#include "cli/subjects/energy/subject.h"
#include "cli/subjects/energy/sums.h"

static struct energy_reading *reading_at(const struct energy_log *log, size_t index)
{
    return (struct energy_reading *)(log->readings + index * energy_reading_bytes(log->domains.count));
}

static uint64_t unix_ns_of(const struct energy_log *log, size_t index)
{
    return log->process.start_unix_ns + reading_at(log, index)->at_ns;
}

static void read_domains(struct energy_log *log, const struct block *block)
{
    for (size_t i = 0; i < min_u64(block_count(block), MAX_ENERGY_DOMAINS); i++) {
        struct energy_domain_record domain;
        block_read(block, i, &domain, sizeof domain);
        domain.name[sizeof domain.name - 1] = '\0';
        PUSH(log->domains, domain);
    }
}

/* Keeps the readings up to the first that is out of order. Returns whether that is all. */
static bool read_series(struct energy_log *log, const struct block *block)
{
    size_t bytes = energy_reading_bytes(log->domains.count);

    log->readings = allocate(block_count(block), bytes);
    for (uint64_t last_ns = 0; log->count < block_count(block); last_ns = unix_ns_of(log, log->count++)) {
        block_read(block, log->count, log->readings + log->count * bytes, bytes);
        if (unix_ns_of(log, log->count) <= last_ns || unix_ns_of(log, log->count) > INT64_MAX)
            return false;
    }
    return true;
}

bool energy_model_add(struct model *model, const struct image *image)
{
    struct energy_log log = {image->process};

    if (image->blocks.count < 2 || image->blocks.items[1].kind != BLOCK_ENERGY)
        return false;
    block_read(&image->blocks.items[1], 0, &log.energy, sizeof log.energy);
    log.energy.source[sizeof log.energy.source - 1] = '\0';
    log.is_running = log.process.ending == ENDING_UNKNOWN && process_exists(&log.process);
    FOR_EACH (block, image->blocks) {
        if (block->kind == BLOCK_NOTE)
            log.problem = intern_and_free(&model->strings, copy_bytes_as_string(block->data, block->bytes));
        if (block->kind == BLOCK_ENERGY_DOMAINS && !log.domains.count)
            read_domains(&log, block);
        if (block->kind == BLOCK_ENERGY_SERIES && log.domains.count && !log.readings &&
            !read_series(&log, block))
            model_note(model, NOTE_WARNING,
                       "The energy readings of %s are damaged, and only those before the damage count.",
                       log.process.host);
    }
    energy_of(model)->poller_cpu_s += log.process.cpu_ns ? seconds(log.process.cpu_ns) : NAN;
    PUSH(energy_of(model)->logs, log);
    return true;
}

static struct energy_series *series_named(struct model *model, struct energy_host *host,
                                          const struct energy_domain_record *record)
{
    const char *name = intern(&model->strings, record->name);

    FOR_EACH (series, host->domains)
        if (series->domain == name)
            return series;
    if (host->domains.count == MAX_ENERGY_DOMAINS)
        return NULL;
    uint32_t index = PUSH(host->domains, unknown_series(name, host->times.count));
    host->domains.items[index].kind = record->kind < ENERGY_KIND_COUNT ? record->kind : ENERGY_OTHER;
    host->domains.items[index].joules = 0;
    return &host->domains.items[index];
}

/* The readings of a log that count, and where they stand among the host's. */
struct stretch {
    const struct energy_log *log;
    size_t first, first_point;
};

/* Across a failed read the energy is known, but not when it was used. */
static void add_values(struct energy_series *series, const struct stretch *stretch, size_t domain)
{
    const struct energy_reading *last = NULL;
    size_t last_index = 0;

    for (size_t i = stretch->first; i < stretch->log->count; i++) {
        const struct energy_reading *reading = reading_at(stretch->log, i);
        struct energy_point *point = &series->points[stretch->first_point + i - stretch->first];
        if (reading->values[domain].energy_uj == ENERGY_NOT_READ)
            continue;
        if (last) {
            struct energy_value before = last->values[domain], now = reading->values[domain];
            uint64_t elapsed_ns = reading->at_ns - last->at_ns,
                     unknown_ns = excess_u64(now.unknown_ns, before.unknown_ns);
            double joules = (double)excess_u64(now.energy_uj, before.energy_uj) / 1e6;
            series->joules += joules;
            series->measured_s += seconds(excess_u64(elapsed_ns, unknown_ns));
            point->watts = last_index + 1 == i && !unknown_ns ? joules / seconds(elapsed_ns) : NAN;
        }
        point->joules = series->joules;
        last = reading;
        last_index = i;
    }
}

/* A counter that never moved is not connected, as far as anyone can tell. */
static void finish_series(struct energy_series *series, size_t points)
{
    series->stands_still = series->measured_s > 0 && series->joules == 0;
    if (series->joules == 0 || series->measured_s == 0) {
        series->joules = NAN;
        series->measured_s = 0;
        for (size_t i = 0; i < points; i++)
            series->points[i] = (struct energy_point){NAN, NAN};
    }
    series->mean_watts = series->joules / series->measured_s;
    find_peak(series, points);
}

/* One poller follows another if all members had left. Two overlap where containers could not see each
 * other, and then only the earlier counts. */
static struct stretch add_times(struct model *model, struct energy_host *host, const struct energy_log *log)
{
    struct stretch stretch = {log, 0, host->times.count};

    while (stretch.first < log->count && unix_ns_of(log, stretch.first) <= host->end_unix_ns)
        stretch.first++;
    if (host->times.count && stretch.first < log->count)
        host->unpolled_ns += unix_ns_of(log, stretch.first) - host->end_unix_ns;
    for (size_t i = stretch.first; i < log->count; i++)
        PUSH(host->times, host->end_unix_ns = unix_ns_of(log, i));
    host->source = log->count ? intern(&model->strings, log->energy.source) : host->source;
    host->interval_ns = max_u64(host->interval_ns, log->energy.interval_ns);
    host->was_thinned |= log->energy.thinnings > 0;
    return stretch;
}

static const char *explain_missing_total(const struct energy_host *host)
{
    FOR_EACH (series, host->domains)
        if (series->is_in_total && !series->stands_still)
            return "the readings failed, or were so far apart that a wrap could hide between them. Try a "
                   "lower "
                   "--energy-interval.";
    return "no counter of a package, its memory or the platform was seen to move. RAPL may be switched off, "
           "or "
           "hidden by a hypervisor.";
}

/* Returns NULL, or why the host has no total. */
static const char *add_host(struct model *model, const struct energy_log *logs, size_t count,
                            uint64_t program_end_ns)
{
    struct energy_host host = {intern(&model->strings, logs->process.host), .interval_ns = NS_PER_MS};
    SCOPED struct stretch *stretches = allocate(count, sizeof *stretches);
    const struct energy_log *last = &logs[count - 1];

    for (size_t i = 0; i < count; i++)
        stretches[i] = add_times(model, &host, &logs[i]);
    if (host.times.count < 2) {
        free(host.times.items);
        return last->problem ? last->problem
                             : "there is only one reading so far. Run longer, or lower --energy-interval.";
    }
    if (!last->is_running && excess_u64(program_end_ns, host.end_unix_ns) / 2 > host.interval_ns &&
        last->process.ending == ENDING_UNKNOWN) {
        host.unpolled_ns += program_end_ns - host.end_unix_ns;
        host.end_unix_ns = program_end_ns;
    }
    host.span_s = seconds(host.end_unix_ns - host.times.items[0]);
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (record, logs[i].domains) {
            struct energy_series *series = series_named(model, &host, record);
            if (!series)
                continue;
            series->error = record->error ? record->error : series->error;
            add_values(series, &stretches[i], record - logs[i].domains.items);
        }
    }
    FOR_EACH (series, host.domains)
        finish_series(series, host.times.count);
    sum_domains(&host);
    energy_of(model)->start_unix_ns = min_u64(energy_of(model)->start_unix_ns, host.times.items[0]);
    PUSH(energy_of(model)->hosts, host);
    return isnan(host.total.joules) ? explain_missing_total(&host) : NULL;
}

/* Moves a reading to a time between it and its neighbour, as if the power had been even there. */
static void move_reading(struct energy_log *log, size_t index, size_t neighbour, uint64_t unix_ns)
{
    struct energy_reading *moved = reading_at(log, index), *other = reading_at(log, neighbour);
    uint64_t at_ns = unix_ns - log->process.start_unix_ns;
    double share = (double)(int64_t)(at_ns - moved->at_ns) / (double)(int64_t)(other->at_ns - moved->at_ns);

    moved->at_ns = at_ns;
    for (size_t i = 0; i < log->domains.count; i++) {
        struct energy_value *value = &moved->values[i], far = other->values[i];
        if (value->energy_uj == ENERGY_NOT_READ || far.energy_uj == ENERGY_NOT_READ) {
            value->energy_uj = ENERGY_NOT_READ;
            continue;
        }
        value->energy_uj += llround(share * (double)(int64_t)(far.energy_uj - value->energy_uj));
        value->unknown_ns += llround(share * (double)(int64_t)(far.unknown_ns - value->unknown_ns));
    }
}

static void cut_to_step(struct energy_log *log, const struct step *step)
{
    size_t first = 0, end = log->count, bytes = energy_reading_bytes(log->domains.count);

    while (first + 1 < end && unix_ns_of(log, first + 1) <= step->start_unix_ns)
        first++;
    while (first + 1 < end && unix_ns_of(log, end - 2) >= step->end_unix_ns)
        end--;
    if (first + 2 > end || step->start_unix_ns == step->end_unix_ns) {
        log->count = 0;
        return;
    }
    if (unix_ns_of(log, first) < step->start_unix_ns)
        move_reading(log, first, first + 1, step->start_unix_ns);
    if (unix_ns_of(log, end - 1) > step->end_unix_ns)
        move_reading(log, end - 1, end - 2, step->end_unix_ns);
    log->count = end - first;
    memmove(log->readings, reading_at(log, first), log->count * bytes);
}

static int compare_logs(const void *left, const void *right)
{
    const struct process_record *a = left, *b = right;
    int order = strverscmp(a->host, b->host);

    return order ? order : COMPARE(a->start_unix_ns, b->start_unix_ns);
}

struct used_hosts {
    VECTOR(struct used_host) list;
    struct map by_name;
};

static struct used_host *use_host(struct model *model, struct used_hosts *used, const char *host)
{
    const char *name = intern(&model->strings, host);
    uint32_t *slot = map_slot(&used->by_name, (uintptr_t)name, 0);

    if (*slot == NOT_FOUND)
        *slot = PUSH(used->list, {name, "no poller wrote a file there."});
    return &used->list.items[*slot];
}

static struct used_hosts find_used_hosts(struct model *model)
{
    struct used_hosts used = {0};

    energy_of(model)->start_unix_ns = UINT64_MAX;
    FOR_EACH (process, model->processes) {
        struct used_host *host = use_host(model, &used, process->record.host);
        host->end_unix_ns =
            max_u64(host->end_unix_ns, process->record.start_unix_ns + process->record.seen_at_ns);
        energy_of(model)->start_unix_ns =
            min_u64(energy_of(model)->start_unix_ns, process->record.start_unix_ns);
    }
    /* Ranks that --ranks left unprofiled use energy too. */
    FOR_EACH (log, energy_of(model)->logs)
        if (log->energy.has_program && !is_filtered(model))
            use_host(model, &used, log->process.host);
    return used;
}

static void add_used_hosts(struct model *model, struct used_hosts *used)
{
    const struct energy_log *logs = energy_of(model)->logs.items;

    for (size_t first = 0, end = 0; first < energy_of(model)->logs.count; first = end) {
        const char *name = intern(&model->strings, logs[first].process.host);
        uint32_t at = map_find(&used->by_name, (uintptr_t)name, 0);
        while (end < energy_of(model)->logs.count && strcmp(logs[end].process.host, name) == 0)
            end++;
        if (at < used->list.count)
            used->list.items[at].problem =
                add_host(model, &logs[first], end - first, used->list.items[at].end_unix_ns);
        else if (!is_filtered(model) && logs[first].count)
            model_note(model, NOTE_INFO, "The energy of %s is left out, since only the launcher ran there.",
                       name);
    }
}

static void free_logs(struct energy_model *energy)
{
    FOR_EACH (log, energy->logs) {
        free(log->domains.items);
        free(log->readings);
    }
    energy->logs.count = 0;
}

void energy_model_finish(struct model *model)
{
    struct energy_model *energy = energy_of(model);
    struct used_hosts used = {0};

    if (energy->logs.count && chosen_step(model)) {
        FOR_EACH (log, energy->logs)
            cut_to_step(log, chosen_step(model));
        model_note(model, NOTE_INFO,
                   "The energy is all that the step's hosts used while it ran, for whatever else too.");
    }
    if (energy->logs.count) {
        used = find_used_hosts(model);
        SORT(energy->logs, compare_logs);
        add_used_hosts(model, &used);
    }
    energy->used_hosts = used.list.count;
    FOR_EACH (host, used.list)
        energy->hosts_without += host->problem != NULL;
    sum_hosts(energy);
    note_hosts_without_energy(model, used.list.items, used.list.count);
    note_energy_gaps(model);
    free_logs(energy);
    free(used.list.items);
    map_free(&used.by_name);
}

static void free_host(struct energy_host *host)
{
    FOR_EACH (series, host->domains)
        free(series->points);
    free(host->domains.items);
    free(host->total.points);
    free(host->times.items);
}

void energy_model_free(struct model *model)
{
    struct energy_model *energy = energy_of(model);

    free_logs(energy);
    FOR_EACH (host, energy->hosts)
        free_host(host);
    free_host(&energy->job);
    free(energy->hosts.items);
    free(energy->logs.items);
}
