/* What the rest of the library needs of the regions of hotbin.h. Callers hold the set-up lock. */
#pragma once

#include "preload/sample/thread.h"

/* For a thread that ends: what is still open lasted until now. */
void regions_abandon(struct thread *thread);

/* In a forked child, before regions_free: it may end the regions that its parent had begun. */
void regions_inherit(const struct thread *thread);

void regions_free(struct thread *thread);
