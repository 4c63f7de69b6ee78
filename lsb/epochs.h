/* Timing epochs, and keeping them as records. */
#pragma once

#include "lsb/session.h"

/* Adds the record, with the calling thread's parameters, and hands it to the profiler as a region.
 * The stack may be NULL. Needs the session's lock, and the result lasts as long; NULL if it is lost. */
struct record *record_add(struct record record, const char *stack, bool moves_mark);

/* The record's overhead is the time from the end of its epoch until now. */
void record_finish(struct record *record, uint64_t end_ns);
