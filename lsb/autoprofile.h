/* Automatic records, which a thread of ours makes about the thread that called LSB_Init.
 * None of this is for use under the session's lock. */
#pragma once

#include "common/basics.h"

void autoprofile_start(uint64_t interval_ns);
void autoprofile_stop(void);

/* For a thread that is ending. */
void autoprofile_stop_if_watched(void);

/* In a forked child, which has no such thread. */
void autoprofile_disown(void);
