/* Calls that wait for time to pass, for descriptors, signals or other threads. */
#pragma once

#include "common/format.h"

/* What a call through syscall() waits for; WAIT_NONE if it does not. */
enum wait_kind system_call_waits(long number, long second_argument);

/* Makes such a call. `frame` is that of syscall(), and the words are its seven arguments. Needs a
 * current_thread. */
long wait_in_system_call(const void *frame, long *words);
