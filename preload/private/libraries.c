#include "preload/private/libraries.h"

#include <dlfcn.h>

#include "preload/private/confinement.h"
#include "preload/private/heap.h"
#include "preload/sample/rules.h"

static const struct redirect heap[] = {{"malloc", private_malloc},
                                       {"calloc", private_calloc},
                                       {"realloc", private_realloc},
                                       {"free", private_free},
                                       {0}};

struct link_namespace private_libraries = {heap};

static struct link_map *unwinder;

static void *find_in_unwinder(const char *name)
{
    return dlsym(unwinder, name);
}

bool unwinder_load(struct text *reason)
{
    /* It runs under lookup_lock with signals blocked. Its own lock could be left held by a fork, and
     * its pipe, which only its local unwinder uses, would take two of the host's descriptors. */
    static const struct redirect tamed[] = {{"pthread_mutex_lock", import_succeeds},
                                            {"pthread_mutex_unlock", import_succeeds},
                                            {"pipe2", import_fails},
                                            {"pipe", import_fails},
                                            {0}};

    unwinder = namespace_open(&private_libraries, UNWIND_LIBRARY, reason);
    if (!unwinder)
        return false;
    imports_redirect(unwinder, tamed);
    if (rules_init(find_in_unwinder))
        return true;
    TEXT_ADD(reason, UNWIND_LIBRARY " had no memory to start with, or lacks a function that hotbin needs");
    return false;
}
