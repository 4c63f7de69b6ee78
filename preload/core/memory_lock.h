/* mlockall without our own mappings, which would count against the host's `ulimit -l` and take its memory.
 * Not for signal handlers. */
#pragma once

/* After the host's mlockall, with its errno value or 0. Returns the one that it would have had without us. */
int memory_lock_correct(int flags, int error);

void memory_lock_ended(void);
