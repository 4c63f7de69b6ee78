#include "preload/private/unknown_cpu.h"

#include <dlfcn.h>
#include <string.h>

#include "preload/core/imports.h"

/* libpfm's pfm_pmu_info_t in its first version. PAPI is installed without that header. */
struct pmu_info {
    const char *name, *description;
    size_t size;
    int number, type, event_count, first_event, max_encoding, counters, fixed_counters;
    unsigned is_present : 1;
};

enum { PMU_IS_CORE = 1, NO_MORE_PMUS = -2 };

static int (*ask_libpfm)(int number, struct pmu_info *info);

static bool knows_the_cpu(void)
{
    for (int number = 0, result = 0; result != NO_MORE_PMUS; number++) {
        struct pmu_info info = {.size = sizeof info};
        result = ask_libpfm(number, &info);
        /* Every Intel CPU has that one, and PAPI passes it over. */
        if (result == 0 && info.is_present && info.type == PMU_IS_CORE && strcmp(info.name, "ix86arch") != 0)
            return true;
    }
    return false;
}

static int describe_pmu(int number, struct pmu_info *info)
{
    static enum { UNDECIDED, KNOWN, UNKNOWN } cpu;
    const int usual_counters = 4; /* PAPI needs some; the kernel decides what fits. */
    int result = ask_libpfm(number, info);

    if (result != 0 || !info->is_present || strcmp(info->name, "perf") != 0)
        return result;
    if (cpu == UNDECIDED)
        cpu = knows_the_cpu() ? KNOWN : UNKNOWN;
    if (cpu == UNKNOWN) {
        info->type = PMU_IS_CORE;
        info->counters = usual_counters;
        info->fixed_counters = 0;
    }
    return result;
}

void accept_unknown_cpu(struct link_map *papi_library)
{
    ask_libpfm = dlsym(papi_library, PMU_DESCRIBER_NAME);
    imports_redirect(papi_library, (struct redirect[]){{PMU_DESCRIBER_NAME, describe_pmu}, {0}});
}
