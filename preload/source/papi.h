/* One PAPI eventset per thread, armed by PAPI_overflow or PAPI_sprofil. Callers hold the set-up lock. */
#pragma once

#include <linux/perf_event.h>

#include "common/text.h"
#include "preload/sample/thread.h"

/* Only the first call loads it. */
bool papi_load(struct text *reason);

/* Runs work that calls the loaded PAPI. Fails, and says why, if PAPI crashes, hangs or exits in it. */
bool papi_attempt(void (*work)(void *), void *argument, struct text *reason);
bool event_look_up(const char *event, int *code, struct text *reason);

/* Loads PAPI and looks the event up, once per process. */
bool eventsets_prepare(const char *event, struct text *reason);

/* On failure too, eventset_stop cleans up. */
bool eventset_start(struct sampled_thread *thread, struct text *reason);
void eventset_stop(struct sampled_thread *thread);

/* The perf event that the thread's eventset stands for. */
const struct perf_event_attr *eventset_request(const struct sampled_thread *thread);
