/* Names a place in the code that Julia has compiled, by asking Julia as its own backtraces do. Not for signal
 * handlers. */
#pragma once

#include "common/text.h"

/* Adds "FUNCTION FILE" to the label, and returns the line. 0 if the code is not that of Julia 1.9 to 1.12. */
uint32_t julia_describe(uintptr_t address, struct text *label);
