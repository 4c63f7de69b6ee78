#include "cli/symbols/perf_map.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/base/files.h"

struct code {
    uint64_t start, bytes;
    const char *name;
};

struct perf_map {
    char *text;
    VECTOR(struct code) codes;
};

char *perf_map_live_path(const struct process_record *process)
{
    char *path = format_string("/tmp/perf-%u.map", process->pid);
    struct stat status;

    if (strcmp(process->host, this_host()) == 0 && stat(path, &status) == 0) {
        uint64_t changed_s = status.st_mtim.tv_sec, start_s = process->start_unix_ns / NS_PER_S;
        const uint64_t slack_s = 60;
        if (changed_s + 1 >= start_s && changed_s <= start_s + process->seen_at_ns / NS_PER_S + slack_s)
            return path;
    }
    free(path);
    return NULL;
}

char *perf_map_saved_path(const char *profile_path)
{
    return format_string("%.*s.map", (int)excess_u64(strlen(profile_path), strlen(FILE_SUFFIX)),
                         profile_path);
}

char *perf_map_read(const char *profile_path, const struct process_record *process)
{
    SCOPED char *saved = perf_map_saved_path(profile_path), *live = perf_map_live_path(process);
    char *text = read_text_file(saved, MAX_PERF_MAP_BYTES);

    return text || !live ? text : read_text_file(live, MAX_PERF_MAP_BYTES);
}

static int compare_codes(const void *left, const void *right)
{
    const struct code *a = left, *b = right;

    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->name, b->name);
}

struct perf_map *perf_map_parse(char *text)
{
    struct perf_map *map = allocate(1, sizeof *map);

    map->text = text;
    for (char *line; (line = strsep(&text, "\r\n"));) {
        uint64_t start = strtoull(line, &line, 16), bytes = strtoull(line, &line, 16);
        line += strspn(line, " \t");
        if (start && bytes && *line)
            PUSH(map->codes, {start, bytes, line});
    }
    SORT(map->codes, compare_codes);
    return map;
}

void perf_map_free(struct perf_map *map)
{
    if (!map)
        return;
    free(map->codes.items);
    free(map->text);
    free(map);
}

/* A runtime reuses addresses, and the map has no times; the latest line wins. */
const char *perf_map_find(const struct perf_map *map, uint64_t address)
{
    enum { MAX_OVERLAPS = 16 };
    const char *name = NULL;
    size_t after = COUNT_UP_TO(map->codes, address);

    for (size_t i = after; i > 0 && after - i < MAX_OVERLAPS; i--) {
        const struct code *code = &map->codes.items[i - 1];
        if (address - code->start < code->bytes && (!name || code->name > name))
            name = code->name;
    }
    return name;
}
