/* What the rest of the library needs of the regions of hotbin.h. */
#pragma once

#include "preload/sample/thread.h"

/* For the thread that pauses or resumes: the counts of its open regions stand still with their clock. */
void regions_note_pause(bool is_paused);

/* The rest needs the set-up lock. For a thread that ends: what is still open lasted until now. */
void regions_abandon(struct sampled_thread *thread);

/* In a forked child, before regions_free: it may end the regions that its parent had begun. */
void regions_inherit(const struct sampled_thread *thread);

void regions_free(struct sampled_thread *thread);
