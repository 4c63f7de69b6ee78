/* Starts a thread's timers, and stops whatever raises its signal. While it is sampled, only that
 * thread may call these. Safe in a signal handler. */
#pragma once

#include "preload/sample/thread.h"

/* These return 0 or an errno value. */
int trigger_start_cpu_timer(struct sampled_thread *thread);
int trigger_start_wall_timer(struct sampled_thread *thread);

/* What kernel_defers_timers has said. */
extern bool signals_follow_calls;

/* See kernel_time.h. A thread that gets none has its kernel time told by the wrappers. */
void trigger_start_kernel_timer(struct sampled_thread *thread);
void trigger_stop_kernel_timer(struct sampled_thread *thread);

/* Sets the sampling timer's next expiry; 0 rests it. Returns the time that was left. */
uint64_t trigger_set_timer(const struct sampled_thread *thread, uint64_t first_ns);

/* Also starts a slow timer that finds a wait which the thread has left by longjmp. */
void trigger_rest_in_waits(struct sampled_thread *thread);

/* Fails if the host has closed the event's descriptor. */
bool trigger_switch_event(const struct sampled_thread *thread, bool is_on);

/* For a forked child's copy. */
void trigger_close_descriptor(struct sampled_thread *thread);

/* Afterwards no new signal is raised. */
void trigger_stop(struct sampled_thread *thread);

/* Ends an event whose signals come faster than they are handled. */
void trigger_give_up_event(struct sampled_thread *thread);
