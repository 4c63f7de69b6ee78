/* Each thread has a signal stack of ours, so that a sample needs no room on its own stack. A host that
 * sets one gets its way, and never learns of ours. For the thread itself; safe in a host's handler. */
#pragma once

#include "preload/sample/thread.h"

void signal_stack_install(struct sampled_thread *thread);
void signal_stack_remove(struct sampled_thread *thread);

/* sigaltstack as the host sees it. Returns 0 or an errno value. */
int signal_stack_exchange(struct sampled_thread *thread, const stack_t *wanted, stack_t *previous);
