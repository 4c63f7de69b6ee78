/* A libpapi with one energy component, named by PAPI_MOCK, on a host of two sockets. Its events, units
 * and quirks are those of PAPI 7.0's. The hardware is the powercap tree at PAPI_MOCK_TREE, plus a
 * microjoule on each package at every read, since a real one never stands still.
 *
 *   rapl, powercap    the components
 *   rapl-fp64         rapl in joules, as doubles
 *   powercap-denied   powercap without the right to read, which gives constants
 *
 * Like the real rapl, it calls exit when a read fails. Its other components must not be started. */
#include <limits.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPONENT = 3, MAX_EVENTS = 64, MAX_SETS = 32 };
enum role { ENERGY, RANGE, OTHER };

static const struct zone {
    const char *id, *name, *in_rapl, *in_powercap;
} zones[] = {
    {"intel-rapl:0", "package-0", "PACKAGE_ENERGY%s:PACKAGE0", "ZONE0"},
    {"intel-rapl:0:0", "core", "PP0_ENERGY%s:PACKAGE0", "ZONE0_SUBZONE0"},
    {"intel-rapl:0:1", "dram", "DRAM_ENERGY%s:PACKAGE0", "ZONE0_SUBZONE1"},
    {"intel-rapl:1", "package-1", "PACKAGE_ENERGY%s:PACKAGE1", "ZONE1"},
};

static struct event {
    PAPI_event_info_t info;
    const struct zone *zone;
    enum role role;
    long long start, sum, drift;
} events[MAX_EVENTS];

static struct {
    struct event *events[MAX_EVENTS];
    int count, is_running;
} sets[MAX_SETS];

static int event_count, set_count, is_rapl;
static const char *mode;
static PAPI_component_info_t components[] = {{"lmsensors"}, {"perf_event"}, {"mx"}, {""}, {"cuda"}};

int PAPI_num_components(void)
{
    return sizeof components / sizeof *components;
}

const PAPI_component_info_t *PAPI_get_component_info(int index)
{
    is_rapl = strncmp(getenv("PAPI_MOCK") ?: "", "rapl", 4) == 0;
    strcpy(components[COMPONENT].name, is_rapl ? "rapl" : "powercap");
    return &components[index];
}

int PAPI_disable_component(int index)
{
    components[index].disabled = 1;
    return PAPI_OK;
}

/* hotbin looks these up, but energy needs none of them. */
__asm__(".irp name, thread_init, register_thread, unregister_thread, strerror, get_opt, event_code_to_name, "
        "add_named_event, overflow, sprofil, destroy_eventset\n"
        ".globl PAPI_\\name\n .set PAPI_\\name, PAPI_num_components\n .endr");

static PAPI_event_info_t *define(const struct zone *zone, enum role role, const char *format,
                                 const char *part)
{
    struct event *event = &events[event_count];
    int length = sprintf(event->info.symbol, "%s:::", is_rapl ? "rapl" : "powercap");

    sprintf(event->info.symbol + length, format, part);
    event->info.event_code = PAPI_NATIVE_MASK | event_count++;
    event->info.component_index = COMPONENT;
    event->info.data_type = PAPI_DATATYPE_UINT64;
    event->zone = zone;
    event->role = role;
    return &event->info;
}

static void define_zone(const struct zone *zone)
{
    if (is_rapl) {
        define(zone, OTHER, zone->in_rapl, "_CNT");
        PAPI_event_info_t *info = define(zone, ENERGY, zone->in_rapl, "");
        info->data_type = strstr(mode, "fp64") ? PAPI_DATATYPE_FP64 : PAPI_DATATYPE_UINT64;
        strcpy(info->units, strstr(mode, "fp64") ? "J" : "nJ");
    } else {
        define(zone, ENERGY, "ENERGY_UJ:%s", zone->in_powercap);
        define(zone, RANGE, "MAX_ENERGY_RANGE_UJ:%s", zone->in_powercap);
        sprintf(define(zone, OTHER, "NAME:%s", zone->in_powercap)->long_descr, "%s\n", zone->name);
    }
}

int PAPI_library_init(int version)
{
    mode = getenv("PAPI_MOCK");
    for (int i = 0; i < PAPI_num_components(); i++)
        if (components[i].disabled != (i != COMPONENT))
            abort();
    if (is_rapl)
        strcpy(define(zones, OTHER, "THERMAL_SPEC:%s", "PACKAGE0")->units, "W");
    for (size_t i = 0; i < sizeof zones / sizeof *zones; i++)
        define_zone(&zones[i]);
    return version == PAPI_VER_CURRENT ? version : PAPI_EINVAL;
}

int PAPI_get_component_index(const char *name)
{
    return strcmp(name, is_rapl ? "rapl" : "powercap") == 0 ? COMPONENT : PAPI_ENOCMP;
}

const PAPI_hw_info_t *PAPI_get_hardware_info(void)
{
    static const PAPI_hw_info_t hardware = {.sockets = 2, .vendor = PAPI_VENDOR_INTEL};

    return &hardware;
}

int PAPI_enum_cmp_event(int *code, int modifier, int component)
{
    int next = modifier == PAPI_ENUM_FIRST ? 0 : (int)(*code & PAPI_NATIVE_AND_MASK) + 1;

    if (component != COMPONENT || !(*code & PAPI_NATIVE_MASK) || next >= event_count)
        return PAPI_ENOEVNT;
    *code = PAPI_NATIVE_MASK | next;
    return PAPI_OK;
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
    *info = events[code & PAPI_NATIVE_AND_MASK].info;
    return PAPI_OK;
}

int PAPI_event_name_to_code(const char *name, int *code)
{
    for (int i = 0; i < event_count; i++) {
        if (strcmp(events[i].info.symbol, name) == 0) {
            *code = PAPI_NATIVE_MASK | i;
            return PAPI_OK;
        }
    }
    return PAPI_ENOEVNT;
}

int PAPI_create_eventset(int *set)
{
    if (*set != PAPI_NULL || set_count == MAX_SETS)
        return PAPI_EINVAL;
    *set = set_count++;
    return PAPI_OK;
}

int PAPI_add_event(int set, int code)
{
    sets[set].events[sets[set].count++] = &events[code & PAPI_NATIVE_AND_MASK];
    return PAPI_OK;
}

static long long read_attribute(const struct zone *zone, const char *name)
{
    char path[PATH_MAX];
    long long number = 0;

    snprintf(path, sizeof path, "%s/%s/%s", getenv("PAPI_MOCK_TREE"), zone->id, name);
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%lld", &number) != 1)
        exit(127);
    fclose(file);
    return number;
}

static long long read_counter(struct event *event)
{
    if (strstr(mode, "denied"))
        return 7;
    event->drift += strncmp(event->zone->name, "package", 7) == 0;
    return read_attribute(event->zone, "energy_uj") + event->drift;
}

int PAPI_start(int set)
{
    for (int i = 0; i < set_count; i++)
        if (sets[i].is_running)
            return PAPI_EISRUN;
    for (int i = 0; i < sets[set].count; i++)
        sets[set].events[i]->start = read_counter(sets[set].events[i]);
    sets[set].is_running = 1;
    return PAPI_OK;
}

static long long read_event(struct event *event)
{
    long long range = read_attribute(event->zone, "max_energy_range_uj");

    if (event->role != ENERGY)
        return event->role == RANGE ? range : 999;
    long long now = read_counter(event), moved = (now - event->start + range) % range;
    if (!is_rapl)
        return moved ? moved : now;
    event->start = now;
    event->sum += moved;
    union {
        double joules;
        long long bits;
    } value = {(double)event->sum / 1e6};
    return event->info.data_type == PAPI_DATATYPE_FP64 ? value.bits : event->sum * 1000;
}

int PAPI_read(int set, long long *values)
{
    for (int i = 0; i < sets[set].count; i++)
        values[i] = read_event(sets[set].events[i]);
    return sets[set].is_running ? PAPI_OK : PAPI_ENOTRUN;
}

int PAPI_stop(int set, long long *values)
{
    int result = PAPI_read(set, values);

    sets[set].is_running = 0;
    return result;
}

int PAPI_cleanup_eventset(int set)
{
    sets[set].count = 0;
    return sets[set].is_running ? PAPI_EISRUN : PAPI_OK;
}
