/* What only /proc tells: other threads' names, faults and switches, the time without a CPU, and the peak
 * of memory. Callers hold the set-up lock. */
#pragma once

#include "preload/sample/thread.h"

/* For a thread that starts, on a new record or a shared one. */
void usage_begin(struct sampled_thread *thread, bool counts_from_now);

/* Brings the record up to date, after thread_read_clocks. Any thread may. */
void usage_read(struct sampled_thread *thread);

/* Whether the signal is pending or blocked in that thread. This one takes the set-up lock itself. */
bool usage_signal_is_held(const struct sampled_thread *thread, int signal);

/* The process's CPUs, at its start; and its memory, at its end. */
void usage_begin_process(void);
void usage_read_process(void);
