/* Kernel time, by the stack that caused it. A timer on all of a thread's CPU time sends its signal on the way
 * back to user code: just behind the system call, or on the instruction that faulted. Safe in a signal
 * handler. */
#pragma once

#include "preload/sample/thread.h"

/* By uname's release. An older kernel raises the signal in the middle of a call, and so would cut it short.
 */
bool kernel_defers_timers(const char *release);

/* For a signal of that timer. One that found the thread in user code counts for nothing. */
void kernel_time_sample(struct sampled_thread *thread, uint64_t periods, uint64_t now_ns);
