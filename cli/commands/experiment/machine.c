#include "cli/commands/experiment/machine.h"

#include <gnu/libc-version.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/text.h"

#define CPU_FOLDER "/sys/devices/system/cpu/"

static const struct {
    const char *key, *path;
    const char *start; /* Of the line with the value. */
    bool must_hold;
} file_facts[] = {
    {"cpu_model", "/proc/cpuinfo", "model name", true},
    {"cpu_part", "/proc/cpuinfo", "CPU part", true}, /* Arm's have no name. */
    {"governor", CPU_FOLDER "cpu0/cpufreq/scaling_governor", "", true},
    {"max_frequency_khz", CPU_FOLDER "cpu0/cpufreq/scaling_max_freq", ""},
    {"smt_active", CPU_FOLDER "smt/active", "", true},
    {"affinity", "/proc/self/status", "Cpus_allowed_list"},
    {"numa_nodes", "/sys/devices/system/node/online", ""},
    {"huge_pages", "/sys/kernel/mm/transparent_hugepage/enabled", ""},
    {"perf_event_paranoid", "/proc/sys/kernel/perf_event_paranoid", ""},
    {"os", "/etc/os-release", "PRETTY_NAME"},
};

static char *read_fact(const char *path, const char *start)
{
    FILE *file = fopen(path, "re");
    char line[4 * KIB], *fact = NULL;

    while (file && !fact && fgets(line, sizeof line, file)) {
        if (!starts_with(line, start))
            continue;
        const char *value = line + strlen(start) + strspn(line + strlen(start), " \t:=\"");
        fact = copy_bytes_as_string(value, strcspn(value, "\"\n"));
    }
    if (file)
        fclose(file);
    return fact;
}

static struct cell usable_cpus(void)
{
    enum { MAX_CPUS = 65536 };
    SCOPED cpu_set_t *set = allocate(CPU_ALLOC_SIZE(MAX_CPUS), 1);

    return sched_getaffinity(0, CPU_ALLOC_SIZE(MAX_CPUS), set) == 0
               ? integer_cell(CPU_COUNT_S(CPU_ALLOC_SIZE(MAX_CPUS), set))
               : empty_cell;
}

static void add(struct table *table, const char *key, struct cell value, bool must_hold)
{
    ADD_CELLS(table, text_cell(key), value, integer_cell(must_hold));
}

struct table describe_machine(void)
{
    struct table table = {0};
    struct utsname system;
    double load = NAN;

    uname(&system);
    getloadavg(&load, 1);
    ADD_COLUMNS(&table, {"key"}, {"value"}, {"must_hold"});
    add(&table, "host", copied_cell(&table, system.nodename), true);
    add(&table, "architecture", copied_cell(&table, system.machine), true);
    add(&table, "kernel", copied_cell(&table, system.release), true);
    add(&table, "online_cpus", id_cell(sysconf(_SC_NPROCESSORS_ONLN)), false);
    add(&table, "usable_cpus", usable_cpus(), true);
    for (size_t i = 0; i < COUNT_OF(file_facts); i++)
        add(&table, file_facts[i].key, owned_cell(&table, read_fact(file_facts[i].path, file_facts[i].start)),
            file_facts[i].must_hold);
    add(&table, "memory_bytes", id_cell(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), false);
    add(&table, "load_average", real_cell(load), false);
    add(&table, "glibc", text_cell(gnu_get_libc_version()), false);
    add(&table, "slurm_nodes", text_cell(getenv("SLURM_JOB_NODELIST")), true);
    add(&table, "hotbin_version", text_cell(HOTBIN_VERSION), true);
    return table;
}
