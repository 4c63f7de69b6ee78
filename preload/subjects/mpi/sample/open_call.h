/* The MPI call that a thread is in. Samples name that, and not the code below it. Safe in a signal handler.
 */
#pragma once

#include "preload/sample/hooks.h"
#include "preload/subjects/mpi/sample/polling.h"

/* A binding only passes a program's calls on to MPI. MPI's calls to itself are its own business. A foreign
 * function interface makes the calls of a script. */
#define MPI_ROLES ROLE_BINDING, ROLE_MPI, ROLE_MPI4PY, ROLE_FFI
extern const struct module_pattern mpi_modules[];

struct open_call {
    const void *frame; /* Of our wrapper; NULL when there is no such call. */
    uintptr_t return_address;
    uint32_t label;
    bool is_poll;
};

struct mpi_state {
    struct mpi_thread *tables; /* NULL until the thread's first call. */
    struct open_call call;
    struct polling polling;
    enum { SAMPLED_ELSEWHERE, SAMPLED_IN_POLL, SAMPLED_BETWEEN_POLLS } sampled; /* During a walk. */
};

/* An exception or a longjmp can leave a call without its wrapper knowing; then SP is above it, or later
 * calls have overwritten its return address. */
static inline bool is_in_open_call(const struct open_call *call, uintptr_t sp)
{
    return sp < (uintptr_t)call->frame && cursor_from_frame(call->frame).pc == call->return_address;
}

void open_call_replace_frames(struct sampled_thread *thread, struct cursor *cursor);
void open_call_finish_stack(struct sampled_thread *thread);
