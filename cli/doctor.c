/* hotbin doctor: finds out what works by having the library try it. */
#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/base/options.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "cli/run/events.h"
#include "cli/run/library.h"
#include "common/program.h"

enum verdict { VERDICT_OK, VERDICT_NO, VERDICT_FACT };

/* Takes over the sentence. */
static void tell(enum verdict verdict, const char *topic, char *sentence)
{
    static const char *const marks[] = {"ok", "no", ""};
    struct terminal terminal = terminal_for(stdout);
    SCOPED char *label = format_string("%-3s %-20s ", marks[verdict], topic);

    print_wrapped(&terminal, verdict == VERDICT_NO ? STYLE_WARNING : STYLE_BOLD, label, sentence);
    free(sentence);
}

static const char *reason_of(const char *problem)
{
    const char *colon = strstr(problem, "sampled: ");

    return colon ? colon + strlen("sampled: ") : problem;
}

static bool check_source(const char *topic, const char *source, const char *if_it_works, const char *remedy)
{
    SCOPED char *problem = probe_sampling(source, NULL, NULL);

    tell(problem ? VERDICT_NO : VERDICT_OK, topic,
         problem ? format_string("%s %s", reason_of(problem), remedy) : copy_string(if_it_works));
    return !problem;
}

static char *list_working(const char *const *names, size_t count)
{
    char *list = NULL;

    for (size_t i = 0; i < count; i++) {
        SCOPED char *problem = probe_sampling("papi", names[i], NULL);
        if (!problem)
            append_string(&list, "%s ", names[i]);
    }
    return list;
}

static void check_events(void)
{
    static const char *const software[] = {"perf::TASK-CLOCK", "perf::CPU-CLOCK", "perf::PAGE-FAULTS",
                                           "perf::MINOR-FAULTS", "perf::MAJOR-FAULTS"};
    static const char *const generic[] = {"perf::CYCLES", "perf::INSTRUCTIONS", "perf::CACHE-MISSES",
                                          "perf::BRANCH-MISSES"};
    path_list presets = list_papi_events(false);
    char *software_list = list_working(software, COUNT_OF(software)),
         *generic_list = list_working(generic, COUNT_OF(generic));
    char *preset_list = list_working((const char *const *)presets.items, presets.count);

    tell(software_list ? VERDICT_OK : VERDICT_NO, "software events",
         software_list ? software_list : copy_string("none"));
    tell(generic_list ? VERDICT_OK : VERDICT_NO, "hardware counters",
         generic_list ? generic_list
                      : copy_string("None are exposed, as in most virtual machines. CPU time needs none. For "
                                    "cycles or cache misses, use bare metal or a VM with a virtual PMU."));
    if (preset_list || generic_list)
        tell(preset_list ? VERDICT_OK : VERDICT_NO, "presets",
             preset_list ? preset_list
                         : copy_string("This PAPI has none for this CPU. Use the events above or those of "
                                       "papi_native_avail, or a newer PAPI."));
    path_list_free(&presets);
}

static void check_paranoia(void)
{
    SCOPED char *text = read_text_file("/proc/sys/kernel/perf_event_paranoid", 64);
    long level = text ? strtol(text, NULL, 10) : 0;

    if (!text)
        tell(VERDICT_NO, "perf_event_paranoid",
             copy_string("The setting is missing, so this kernel has no perf_event."));
    else if (level <= 2)
        tell(VERDICT_OK, "perf_event_paranoid",
             format_string("%ld: any user may sample their own programs", level));
    else
        tell(VERDICT_NO, "perf_event_paranoid",
             format_string("%ld: only root may use PAPI. Ask an administrator for 'sysctl "
                           "kernel.perf_event_paranoid=2'.",
                           level));
}

static void tell_limit(const char *topic, int resource, size_t unit, const char *meaning)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        tell(VERDICT_FACT, topic, copy_string("unlimited"));
    else
        tell(VERDICT_FACT, topic,
             format_string("%llu%s; %s", (unsigned long long)(limit.rlim_cur / unit),
                           unit == KIB ? " KiB" : "", meaning));
}

static void check_launchers(void)
{
    static const char *const names[] = {"mpirun", "mpiexec", "srun", "mpirun.openmpi", "mpirun.mpich"};
    char *found = NULL;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct text path = TEXT(PATH_MAX);
        if (program_find(names[i], getenv("PATH"), &path) == 0)
            append_string(&found, "%s%s", found ? ", " : "", names[i]);
    }
    if (found)
        append_string(&found, "; hotbin-mpirun takes the first, or HOTBIN_LAUNCHER");
    tell(VERDICT_FACT, "MPI launchers", found ? found : copy_string("none in PATH"));
}

int doctor_main(char **words)
{
    static const struct usage usage = {
        "doctor", "", "Says what works on this machine, by trying it, and how to get the rest."};
    struct arguments arguments = parse_arguments(&usage, words);
    bool has_unwinder = dlopen(UNWIND_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    char *version = papi_version();

    free(arguments.values);
    free(arguments.operands.items);
    tell(VERDICT_OK, "hotbin " HOTBIN_VERSION, copy_string(find_library()));
    tell(has_unwinder ? VERDICT_OK : VERDICT_NO, "call stacks",
         copy_string(has_unwinder ? UNWIND_LIBRARY
                                  : UNWIND_LIBRARY " is missing. Install libunwind (Debian: libunwind8)."));
    tell(version ? VERDICT_OK : VERDICT_NO, "PAPI",
         version
             ? version
             : copy_string(PAPI_LIBRARY
                           " is missing or does not start. Install the PAPI that hotbin was built with."));
    check_paranoia();
    bool has_papi =
        check_source("--source papi", "papi", "CPU time through PAPI; this is what 'auto' uses",
                     "So 'auto' uses timers, and --event cannot work. In Docker, add --cap-add PERFMON.");
    bool has_timer =
        check_source("--source timer", "timer", "thread CPU timers, at most one sample per kernel tick", "");
    check_source("--source wall", "wall", "wall time, of blocked threads too", "");
    if (has_papi)
        check_events();
    tell_limit("ulimit -l", RLIMIT_MEMLOCK, KIB,
               "each live thread on PAPI takes 4 KiB, and those that do not fit get a timer");
    tell_limit("ulimit -i", RLIMIT_SIGPENDING, 1, "PAPI needs 4096, and a timer one per thread");
    tell_limit("ulimit -f", RLIMIT_FSIZE, KIB, "what does not fit in a profile's file is reported as lost");
    check_launchers();
    return has_papi || has_timer ? 0 : 1;
}
