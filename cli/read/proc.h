/* What /proc says of this host's processes. */
#pragma once

#include "common/format.h"

/* Whether the process still exists; only its own host can tell. */
bool process_exists(const struct process_record *process);

/* 0 if there is no such process. */
uint32_t parent_pid_of(uint32_t pid);

/* Its letter, as ps shows it; 0 if there is no such process. */
char process_state_of(uint32_t pid);
