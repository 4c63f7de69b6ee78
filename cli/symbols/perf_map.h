/* Names for generated code, from the perf-PID.map files that runtimes write in /tmp. */
#pragma once

#include "cli/base/memory.h"
#include "common/format.h"

#define MAX_PERF_MAP_BYTES (256 * MIB)

struct perf_map;

/* The process's map in /tmp, if this is its host and the file is not a leftover; else NULL. */
char *perf_map_live_path(const struct process_record *process);

/* Where a copy of it is kept beside a profile file. */
char *perf_map_saved_path(const char *profile_path);

/* The text of the copy, or else of the live map; NULL without either. */
char *perf_map_read(const char *profile_path, const struct process_record *process);

/* Takes over the text, and skips lines that it cannot read. */
struct perf_map *perf_map_parse(char *text);
void perf_map_free(struct perf_map *map);
const char *perf_map_find(const struct perf_map *map, uint64_t address);
