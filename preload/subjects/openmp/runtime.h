/* Which OpenMP runtime a caller is bound to. A process may hold several, as when Python packages each
 * bring their own, and a call must reach the same one as its caller's unwrapped calls do. */
#pragma once

#include "common/basics.h"

enum entry {
#define ENTRY(name, handler, kind) ENTRY_##name,
#include "preload/subjects/openmp/entries.def"
#undef ENTRY
    ENTRY_THREAD_NUMBER,
    ENTRY_TEAM_SIZE,
    ENTRY_MAX_THREADS,
    ENTRY_FORK_CALL,
    ENTRY_FORK_TEAMS,
    ENTRY_COUNT
};

struct gomp_runtime {
    void *entries[ENTRY_COUNT];
};

/* The one in the global scope, once it has been found and if no library is bound to another. */
extern const struct gomp_runtime *global_runtime;

const struct gomp_runtime *runtime_find_slowly(enum entry entry, uintptr_t caller,
                                               const struct gomp_runtime *of_team);

/* A member of a team gives its team's runtime, and then never waits for the loader, whose lock the
 * opener may hold. Returns NULL only if no loaded library has the entry. */
static inline const struct gomp_runtime *runtime_find(enum entry entry, uintptr_t caller,
                                                      const struct gomp_runtime *of_team)
{
    const struct gomp_runtime *global = __atomic_load_n(&global_runtime, __ATOMIC_ACQUIRE);

    return LIKELY(global && global->entries[entry]) ? global : runtime_find_slowly(entry, caller, of_team);
}

/* After every dlclose. */
void runtime_forget_unloaded(void);
