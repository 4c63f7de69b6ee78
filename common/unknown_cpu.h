/* PAPI switches its perf_event component off unless libpfm knows the CPU's own counters, though the kernel's
 * generic events need no such knowledge. Not for signal handlers. */
#pragma once

#define PMU_DESCRIBER_NAME "pfm_get_pmu_info"

struct pmu_info;
typedef int pmu_describer(int number, struct pmu_info *info);

/* What that PAPI should call in place of libpfm's function of the name above, or NULL if it calls none. On a
 * CPU that libpfm does not know, it passes the generic events off as the CPU's. */
pmu_describer *describer_for_any_cpu(void *papi_library);
