/* Reads the kernel's powercap tree. A zone is a folder named TYPE:N, and its subzones are TYPE:N:M.
 * /sys/class/powercap has them side by side, and /sys/devices/virtual/powercap inside each other. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/files.h"
#include "cli/subjects/energy/poller/source.h"
#include "common/text.h"

#define RAPL_TYPE "intel-rapl"

struct zone {
    char *counter_path;
    int fd;
    uint64_t last_uj;
};

static const char *find_zone(const string_list *zones, const char *id)
{
    FOR_EACH (path, *zones)
        if (strcmp(base_name(*path), id) == 0)
            return *path;
    return NULL;
}

static void list_zones(const char *folder, int levels, string_list *zones)
{
    SCOPED_STRINGS entries = list_files(folder, "");

    FOR_EACH (path, entries) {
        const char *id = base_name(*path);
        if (!starts_with(id, RAPL_TYPE) || find_zone(zones, id))
            continue;
        if (strchr(id, ':'))
            PUSH(*zones, copy_string(*path));
        if (levels > 1)
            list_zones(*path, levels - 1, zones);
    }
}

static bool is_mirror(const char *path)
{
    return !starts_with(base_name(path), RAPL_TYPE ":");
}

/* intel-rapl-mmio shows the same counters again, so it comes last. */
static int compare_zones(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;

    return is_mirror(a) != is_mirror(b) ? is_mirror(a) - is_mirror(b)
                                        : strverscmp(base_name(a), base_name(b));
}

static char *read_attribute(const char *zone, const char *name)
{
    SCOPED char *path = zone ? format_string("%s/%s", zone, name) : NULL;
    char *text = path ? read_text_file(path, 4 * KIB) : NULL;

    if (text)
        text[strcspn(text, "\n")] = '\0';
    return text;
}

/* Without a name, its id keeps it apart from the others. */
static char *zone_name(const char *path, const char *id)
{
    char *name = read_attribute(path, "name");

    return name ? name : copy_string(id);
}

static struct energy_domain describe_zone(const string_list *zones, const char *path)
{
    const char *id = base_name(path), *last_colon = strrchr(id, ':');
    SCOPED char *parent_id = copy_bytes_as_string(id, last_colon - id), *name = zone_name(path, id);
    SCOPED char *parent = strchr(parent_id, ':') ? zone_name(find_zone(zones, parent_id), parent_id) : NULL;
    SCOPED char *range = read_attribute(path, "max_energy_range_uj");

    return energy_domain_named(parent, name, range ? strtoull(range, NULL, 10) : 0);
}

static int read_open_counter(int fd, uint64_t *counter_uj)
{
    char text[32];
    const char *cursor = text;
    ssize_t length = pread(fd, text, sizeof text - 1, 0);

    if (length < 0)
        return errno;
    text[length] = '\0';
    return scan_number(&cursor, counter_uj) && (!*cursor || *cursor == '\n') ? 0 : ENODATA;
}

/* Opening costs more than reading, so it is repeated only where the file may have gone or been replaced:
 * when the counter fails or stands still. Returns 0 or an errno value. */
static int read_zone(struct zone *zone, uint64_t *counter_uj)
{
    if (zone->fd >= 0 && read_open_counter(zone->fd, counter_uj) == 0 && *counter_uj != zone->last_uj)
        return 0;
    if (zone->fd >= 0)
        close(zone->fd);
    zone->fd = open(zone->counter_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return zone->fd < 0 ? errno : read_open_counter(zone->fd, counter_uj);
}

static uint64_t read_domain(struct zone *zone, struct energy_domain *domain)
{
    uint64_t counter_uj = 0;
    int error = read_zone(zone, &counter_uj);

    if (!error && domain->range_uj && counter_uj > domain->range_uj)
        error = ERANGE;
    if (error)
        domain->record.error = error;
    zone->last_uj = counter_uj;
    return error ? ENERGY_NOT_READ : counter_uj;
}

static void read_zones(struct energy_source *source, uint64_t *counters_uj)
{
    struct zone *zones = source->state;

    for (size_t i = 0; i < source->domains.count; i++)
        counters_uj[i] = read_domain(&zones[i], &source->domains.items[i]);
}

static void close_zone(struct zone *zone)
{
    if (zone->fd >= 0)
        close(zone->fd);
    free(zone->counter_path);
}

/* AMD has one counter for a socket, which older kernels show once for each die. A reading that lies between
 * two of another die's gives that away. */
static bool repeats_another_die(struct energy_source *source, struct zone *zone,
                                const struct energy_domain *domain)
{
    const char *name = domain->record.name, *die = strstr(name, "-die-");
    struct zone *zones = source->state;

    for (size_t i = 0; die && domain->record.kind == ENERGY_PACKAGE && i < source->domains.count; i++) {
        const struct energy_domain_record *other = &source->domains.items[i].record;
        uint64_t before = 0, own = 0, after = 0;
        if (other->kind == ENERGY_PACKAGE && strncmp(other->name, name, die + strlen("-die-") - name) == 0 &&
            !read_zone(&zones[i], &before) && !read_zone(zone, &own) && !read_zone(&zones[i], &after) &&
            before && before <= own && own <= after)
            return true;
    }
    return false;
}

/* Of two zones with one name, the first that can be read counts. */
static void add_zone(struct energy_source *source, struct energy_domain domain, const char *path)
{
    struct zone *zones = source->state, zone = {format_string("%s/energy_uj", path), -1};
    uint32_t twin = energy_source_find(source, &domain);
    bool is_readable = read_domain(&zone, &domain) != ENERGY_NOT_READ;

    if (twin == NOT_FOUND && source->domains.count < MAX_ENERGY_DOMAINS &&
        !repeats_another_die(source, &zone, &domain)) {
        zones[PUSH(source->domains, domain)] = zone;
    } else if (twin != NOT_FOUND && is_readable && source->domains.items[twin].record.error) {
        close_zone(&zones[twin]);
        zones[twin] = zone;
        source->domains.items[twin] = domain;
    } else {
        close_zone(&zone);
    }
}

int powercap_open(const char *folder, struct energy_source *source)
{
    enum { LEVELS = 3 }; /* The type, its zones, and their subzones. */
    struct zone *zones = allocate(MAX_ENERGY_DOMAINS, sizeof *zones);
    SCOPED_STRINGS paths = {0};
    int error = access(folder, R_OK) != 0 && errno == EACCES ? EACCES : ENOENT;

    *source = (struct energy_source){"the powercap tree", .state = zones, .read = read_zones};
    list_zones(folder, LEVELS, &paths);
    SORT(paths, compare_zones);
    FOR_EACH (path, paths)
        add_zone(source, describe_zone(&paths, *path), *path);
    FOR_EACH (domain, source->domains) {
        /* A file that opens may be empty for a moment. */
        if (!domain->record.error || domain->record.error == ENODATA)
            return 0;
        error = error == EACCES ? error : (int)domain->record.error;
    }
    return error;
}

void powercap_close(struct energy_source *source)
{
    struct zone *zones = source->state;

    for (size_t i = 0; i < source->domains.count; i++)
        close_zone(&zones[i]);
    free(zones);
    free(source->domains.items);
    *source = (struct energy_source){0};
}
