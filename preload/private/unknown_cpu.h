/* PAPI switches its perf_event component off unless libpfm knows the CPU's own counters, though the kernel's
 * generic events need no such knowledge. Not for signal handlers. */
#pragma once

#include <link.h>

#define PMU_DESCRIBER_NAME "pfm_get_pmu_info"

/* On a CPU that libpfm does not know, makes it pass the generic events off to this PAPI as the CPU's. */
void accept_unknown_cpu(struct link_map *papi_library);
