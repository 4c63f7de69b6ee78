/* Reads the call instruction before a wrapper's return address, to find a function that reached the wrapper
 * by a jump. Needs signals blocked. */
#pragma once

#include "preload/subjects/locks/state.h"

struct tail_call tail_call_before(uintptr_t return_address);
