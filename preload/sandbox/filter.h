/* What a seccomp filter would do to a system call, whatever its arguments. Not for signal handlers, and for
 * one thread at a time. */
#pragma once

#include <linux/filter.h>

#include "common/basics.h"

/* From the mildest on. The last also stands for a trap, a tracer and a supervisor. */
enum filter_verdict { FILTER_ALLOWS, FILTER_MAY_REFUSE, FILTER_MAY_KILL };

enum filter_verdict filter_judge(const struct sock_filter *rules, size_t count, uint32_t call);
