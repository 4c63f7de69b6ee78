/* Reads energy through PAPI's rapl or powercap component. Both count from PAPI_start.
 *
 * rapl has events such as DRAM_ENERGY:PACKAGE1, in nJ, and sums over the register's wraps by itself.
 * powercap has ENERGY_UJ:ZONE1_SUBZONE0, without units; it wraps as the kernel's counter does, and the
 * zone's name is the description of the event NAME:ZONE1_SUBZONE0. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/subjects/energy/poller/source.h"
#include "preload/private/papi_loader.h"

static struct private_papi papi;

struct event {
    int code, data_type;
    double uj_per_unit;
    long long unmoved; /* What it reads while it has not moved since the start. */
};

struct reader {
    int eventset;
    struct event events[MAX_ENERGY_DOMAINS];
    long long values[MAX_ENERGY_DOMAINS];
    int result; /* Of the last read. */
};

/* 0 for a unit that is not one of energy. */
static double uj_per_unit(const char *unit)
{
    static const struct {
        const char *name;
        double uj;
    } units[] = {{"nJ", 1e-3}, {"uJ", 1}, {"mJ", 1e3}, {"J", 1e6}};

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].uj;
    return 0;
}

static bool describe_rapl_event(const char *name, struct energy_domain *domain)
{
    static const struct {
        const char *prefix, *zone;
    } planes[] = {{"PACKAGE_ENERGY:PACKAGE", NULL},
                  {"PP0_ENERGY:PACKAGE", "core"},
                  {"PP1_ENERGY:PACKAGE", "uncore"},
                  {"DRAM_ENERGY:PACKAGE", "dram"},
                  {"PSYS_ENERGY:PACKAGE", "psys"}};

    for (size_t i = 0; i < COUNT_OF(planes); i++) {
        if (!starts_with(name, planes[i].prefix))
            continue;
        SCOPED char *package = format_string("package-%s", name + strlen(planes[i].prefix));
        *domain = planes[i].zone ? energy_domain_named(package, planes[i].zone, 0)
                                 : energy_domain_named(NULL, package, 0);
        return true;
    }
    return false;
}

static bool find_zone_event(const char *attribute, const char *zone, int *code)
{
    SCOPED char *name = format_string("powercap:::%s:%s", attribute, zone);

    return papi.event_name_to_code(name, code) == PAPI_OK;
}

static char *read_zone_name(const char *zone)
{
    PAPI_event_info_t info;
    int code;

    if (!find_zone_event("NAME", zone, &code) || papi.get_event_info(code, &info) != PAPI_OK)
        return copy_string(zone);
    return copy_bytes_as_string(info.long_descr, strcspn(info.long_descr, "\n"));
}

static uint64_t read_zone_range_uj(const char *zone)
{
    int code, eventset = PAPI_NULL;
    long long range_uj = 0;

    if (!find_zone_event("MAX_ENERGY_RANGE_UJ", zone, &code) || papi.create_eventset(&eventset) != PAPI_OK)
        return 0;
    if (papi.add_event(eventset, code) == PAPI_OK && papi.start(eventset) == PAPI_OK)
        papi.stop(eventset, &range_uj);
    papi.cleanup_eventset(eventset);
    return range_uj > 0 ? range_uj : 0;
}

static bool describe_powercap_event(const char *name, struct energy_domain *domain)
{
    if (!starts_with(name, "ENERGY_UJ:"))
        return false;
    const char *zone = strchr(name, ':') + 1;
    SCOPED char *outer = copy_bytes_as_string(zone, strcspn(zone, "_"));
    SCOPED char *own = read_zone_name(zone), *parent = strchr(zone, '_') ? read_zone_name(outer) : NULL;
    *domain = energy_domain_named(parent, own, read_zone_range_uj(zone));
    return true;
}

/* Both components read one die of a socket, and powercap only as many zones as there are sockets. */
static bool misses_a_zone(const struct energy_source *tree, const struct energy_source *source)
{
    const PAPI_hw_info_t *hardware = papi.get_hardware_info();
    bool dies_differ = hardware && hardware->vendor == PAPI_VENDOR_INTEL;

    FOR_EACH (zone, tree->domains)
        if ((!zone->record.error || (dies_differ && strstr(zone->record.name, "-die-"))) &&
            energy_source_find(source, zone) == NOT_FOUND)
            return true;
    return false;
}

/* It wraps all subzones at one range, and gives a zone that it may not read the value of the zone before. */
static bool powercap_reads_truly(const struct energy_source *tree, const struct energy_source *source)
{
    uint64_t subzone_range_uj = 0;

    FOR_EACH (zone, tree->domains)
        if (zone->record.error)
            return false;
    FOR_EACH (domain, source->domains) {
        bool is_subzone = strchr(domain->record.name, '/');
        if (is_subzone && subzone_range_uj && subzone_range_uj != domain->range_uj)
            return false;
        subzone_range_uj = is_subzone ? domain->range_uj : subzone_range_uj;
    }
    return true;
}

static const struct component {
    const char *name, *source;
    const char *unit; /* For events that name none. */
    bool (*describe)(const char *event, struct energy_domain *domain);
    bool (*reads_truly)(const struct energy_source *tree, const struct energy_source *source);
} components[] = {
    {"rapl", "PAPI's rapl component", "", describe_rapl_event},
    {"powercap", "PAPI's powercap component", "uJ", describe_powercap_event, powercap_reads_truly},
};

static void find_events(const struct component *component, struct energy_source *source)
{
    struct reader *reader = source->state;
    int index = papi.get_component_index(component->name), code = PAPI_NATIVE_MASK;

    for (int step = PAPI_ENUM_FIRST; index >= 0 && source->domains.count < MAX_ENERGY_DOMAINS &&
                                     papi.enum_cmp_event(&code, step, index) == PAPI_OK;
         step = PAPI_ENUM_EVENTS) {
        struct energy_domain domain;
        PAPI_event_info_t info;
        if (papi.get_event_info(code, &info) != PAPI_OK)
            continue;
        const char *separator = strstr(info.symbol, ":::");
        double scale = uj_per_unit(info.units[0] ? info.units : component->unit);
        if (scale > 0 && component->describe(separator ? separator + strlen(":::") : info.symbol, &domain) &&
            energy_source_find(source, &domain) == NOT_FOUND)
            reader->events[PUSH(source->domains, domain)] = (struct event){code, info.data_type, scale};
    }
}

static uint64_t to_microjoules(const struct event *event, long long value)
{
    double amount = (double)value;

    if (value == event->unmoved)
        return 0;
    if (event->data_type == PAPI_DATATYPE_FP64)
        memcpy(&amount, &value, sizeof amount);
    amount = amount * event->uj_per_unit + 0.5;
    return amount >= 0 && amount < 0x1p63 ? (uint64_t)amount : ENERGY_NOT_READ;
}

static void read_values(void *argument)
{
    struct reader *reader = argument;

    reader->result = papi.read(reader->eventset, reader->values);
}

static void read_events(struct energy_source *source, uint64_t *counters_uj)
{
    struct reader *reader = source->state;
    /* rapl calls exit when a register is refused. It holds no lock then, so the next read may work. */
    bool is_read = !guard_against_exit(read_values, reader) && reader->result == PAPI_OK;

    for (size_t i = 0; i < source->domains.count; i++) {
        counters_uj[i] = is_read ? to_microjoules(&reader->events[i], reader->values[i]) : ENERGY_NOT_READ;
        if (counters_uj[i] == ENERGY_NOT_READ)
            source->domains.items[i].record.error = EIO;
    }
}

/* powercap starts even without the right to read, and gives a counter that has not moved as it is instead
 * of as 0. So a package must be seen to move, and what is far too much for a first reading means 0. */
static bool comes_alive(struct energy_source *source)
{
    const uint64_t most_at_first_uj = 100000000, pause_us = 2000, attempts = 10;
    struct reader *reader = source->state;
    long long first[MAX_ENERGY_DOMAINS], later[MAX_ENERGY_DOMAINS];

    if (papi.read(reader->eventset, first) != PAPI_OK)
        return false;
    for (size_t i = 0; i < source->domains.count; i++)
        if (to_microjoules(&reader->events[i], first[i]) > most_at_first_uj)
            reader->events[i].unmoved = first[i];
    for (uint64_t attempt = 0; attempt < attempts; attempt++) {
        usleep(pause_us);
        if (papi.read(reader->eventset, later) != PAPI_OK)
            return false;
        for (size_t i = 0; i < source->domains.count; i++)
            if (source->domains.items[i].record.kind == ENERGY_PACKAGE && later[i] != first[i])
                return true;
    }
    return false;
}

static bool start_events(struct energy_source *source)
{
    struct reader *reader = source->state;

    reader->eventset = PAPI_NULL;
    if (papi.create_eventset(&reader->eventset) != PAPI_OK)
        return false;
    for (size_t i = 0; i < source->domains.count; i++)
        if (papi.add_event(reader->eventset, reader->events[i].code) != PAPI_OK)
            return false;
    return papi.start(reader->eventset) == PAPI_OK && comes_alive(source);
}

struct search {
    const struct energy_source *tree;
    struct energy_source found;
};

static void open_component(void *argument)
{
    static struct reader reader;
    struct search *search = argument;

    for (const struct component *component = components; component < components + COUNT_OF(components);
         component++) {
        struct energy_source source = {component->source, .state = &reader, .read = read_events};
        find_events(component, &source);
        if (source.domains.count && !misses_a_zone(search->tree, &source) &&
            (!component->reads_truly || component->reads_truly(search->tree, &source)) &&
            start_events(&source)) {
            search->found = source;
            return;
        }
        free(source.domains.items);
    }
}

bool papi_energy_open(const struct energy_source *tree, struct energy_source *source)
{
    static struct link_namespace space;
    struct search search = {tree};

    if (papi_open(&papi, &(struct papi_needs){"rapl,powercap", &space}))
        papi_try(&papi, open_component, &search);
    *source = search.found;
    return source->read;
}
