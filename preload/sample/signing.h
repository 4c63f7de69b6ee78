/* With pointer authentication, aarch64's unwind tables mark where a function signs its return address.
 * libunwind 1.6 gives up at that mark. A walk strips every signature anyway, so libunwind is shown a
 * table without the marks. Safe in a signal handler. */
#pragma once

#include "common/basics.h"

/* A function's call frame instructions. `next` is the start of one, and follows libunwind's reads. */
struct frame_program {
    uintptr_t start, end, next;
};

/* `word` was read at `address`. The program must be readable. */
uint64_t without_signing_marks(struct frame_program *program, uintptr_t address, uint64_t word);
