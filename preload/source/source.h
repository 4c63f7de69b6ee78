/* What triggers samples, behind one interface: PAPI by overflow or in buckets, or timers. Callers
 * hold the set-up lock, and each thread handles its own source. */
#pragma once

#include "common/settings.h"
#include "preload/sample/thread.h"

/* Chooses the process's source and starts it on the first thread. `auto` falls back to timers, and
 * notes why; what the user named either works or fails with a reason. */
bool source_choose(const struct settings *settings, struct sampled_thread *first, struct text *reason);

/* Repeats the choice, with its notes, in a forked child's new store. */
void source_inherit(void);

/* A thread that cannot have the process's source gets a timer if that measures the same. */
void source_start(struct sampled_thread *thread);
void source_stop(struct sampled_thread *thread);

/* Starts again after trigger_stop, as when an exec has failed. Safe in a host's signal handler. */
void source_resume(struct sampled_thread *thread);
