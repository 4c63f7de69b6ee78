/* The preloaded library's namespace, for libunwind and PAPI. Only for start-up. */
#pragma once

#include "preload/private/namespace.h"

extern struct link_namespace private_libraries;

bool unwinder_load(struct text *reason);
