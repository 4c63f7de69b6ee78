/* Which function a wrapped call goes on to. Libraries that were opened privately may each have an MPI of
 * their own, such as a serial stand-in, and any of them may be closed again. Not for signal handlers. */
#pragma once

#include "preload/subjects/mpi/call.h"

struct target {
    uintptr_t callers_start, callers_bytes; /* The code that it serves. A free entry has no bytes. */
    void *function;
    void *library;     /* Its PMPI_Comm_rank, or else the function. */
    bool is_uncounted; /* The library is not the one whose calls are counted. */
    bool starts_mpi;
    struct target *next_of_call, *next_of_all;
};

/* NULL if no loaded library has the function. Without memory for an entry, `spare` is filled in. */
struct target *target_add(struct call *call, const struct call_row *row, enum spelling spelling,
                          uintptr_t caller, struct target *spare);

static inline struct target *target_find(const struct call *call, enum spelling spelling, uintptr_t caller)
{
    struct target *target = __atomic_load_n(&call->targets[spelling], __ATOMIC_ACQUIRE);

    for (; target; target = __atomic_load_n(&target->next_of_call, __ATOMIC_ACQUIRE)) {
        uintptr_t bytes = __atomic_load_n(&target->callers_bytes, __ATOMIC_ACQUIRE);
        if (LIKELY(caller - target->callers_start < bytes))
            break;
    }
    return target;
}

/* Fills in `mpi`, if the target's library has a known ABI. */
void target_identify(const struct target *target);

/* The report says so, once. */
void target_leave_uncounted(struct target *target);

void targets_forget_unloaded(void);
void targets_after_fork(void);
