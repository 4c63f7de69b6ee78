/* Saves the kernel's count of the program's reads and writes, so that a report can show what no wrapper saw.
 * These need the set-up lock, or a process with one thread. */
#pragma once

#include "preload/sample/thread.h"

void unseen_start(void);
void unseen_restart_in_child(void);

/* For a write that is counted already, and made only after the profile is saved. It needs no lock. */
void unseen_expect_write(uint64_t bytes);

/* In the thread that exits or calls exec. */
void unseen_save(const struct sampled_thread *thread);
