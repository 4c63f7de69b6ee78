#include "cli/base/papi.h"

#include <dlfcn.h>
#include <papi.h>

#include "common/dependency.h"
#include "common/unknown_cpu.h"

static pmu_describer *describe_pmu;

/* cli/exports.list exports it, so that PAPI finds it before libpfm's. */
int pfm_get_pmu_info(int number, struct pmu_info *info)
{
    return describe_pmu(number, info);
}

void *open_papi(void)
{
    void *library = dependency_open(PAPI_LIBRARY, RTLD_NOW | RTLD_LOCAL, dlopen);
    __typeof__(&PAPI_library_init) initialise = library ? dlsym(library, "PAPI_library_init") : NULL;

    if (!initialise)
        return NULL;
    describe_pmu = describer_for_any_cpu(library);
    return initialise(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? library : NULL;
}
