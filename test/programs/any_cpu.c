/* Preloaded into PAPI's own tools and the benchmarks' peers, so that they too work on a CPU that libpfm does
 * not know: the generic events then pass for the CPU's. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <string.h>

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
    __typeof__(&pfm_get_pmu_info) real = dlsym(RTLD_NEXT, "pfm_get_pmu_info");
    pfm_err_t result = real(pmu, output);

    if (result == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT) {
        output->type = PFM_PMU_TYPE_CORE;
        output->num_cntrs = 4;
        output->num_fixed_cntrs = 0;
    }
    return result;
}
