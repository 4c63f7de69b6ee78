/* The wall source in a blocking call. A signal would end the call early, so the timer rests and the
 * periods that pass are counted afterwards, at the caller's stack. Only the thread itself may call
 * these. Safe in a signal handler. */
#pragma once

#include "preload/sample/thread.h"

/* `frame` is the wrapper's, and `function` the one that it is about to call. */
void wait_begin(struct sampled_thread *thread, const void *frame, const void *function);
void wait_end(struct sampled_thread *thread);

/* Ends a wait that the thread has left by longjmp. */
void wait_check_abandoned(struct sampled_thread *thread, uintptr_t sp);
