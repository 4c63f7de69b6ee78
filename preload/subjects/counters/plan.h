/* From the names of --count to the kernel's events, once per process. Callers hold the set-up lock. */
#pragma once

#include "common/text.h"

/* Fills in counter_plan, and returns a bit for each event that it had to leave out, with sentences that
 * say why. An event that is not in `named` came with a group, and may get a stand-in. */
uint32_t counter_plan_make(const char *events, const char *named, struct text *reason);

/* With -1 it leads a new group, which is disabled. Returns a descriptor, or minus an error number. */
long open_native_event(uint32_t native, int leader_fd);
