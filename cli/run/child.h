/* Runs the program as if we were not in between: it gets our signals, and we end as it did. */
#pragma once

#include <sys/resource.h>

#include "cli/load/run_info.h"

/* Fails with 126 or 127 if the program cannot be started. */
_Noreturn void exec_program(const char *path, char **command);

/* Waits for the program, and fills in its process, ending and times. Afterwards signals act as usual. */
void run_child(const char *path, char **command, struct run_info *run);

_Noreturn void end_as(const struct run_info *run);

uint64_t usage_cpu_ns(const struct rusage *usage);
