#include "preload/private/libraries.h"

#include <dlfcn.h>

#include "common/dependency.h"
#include "preload/private/heap.h"
#include "preload/private/namespace.h"
#include "preload/sample/rules.h"

static struct link_map *unwinder;

int import_succeeds(void)
{
    return 0;
}

int import_fails(void)
{
    return -1;
}

static void *open_privately(const char *name, int flags)
{
    static const struct redirect heap[] = {{"malloc", private_malloc},
                                           {"calloc", private_calloc},
                                           {"realloc", private_realloc},
                                           {"free", private_free},
                                           {0}};
    struct link_map *library = namespace_open(name, flags);

    /* What it brought along follows it. The loader itself is shared with the host. */
    for (const struct link_map *object = library; object; object = object->l_next)
        if (!starts_with(base_name(object->l_name), "ld-"))
            imports_redirect(object, heap);
    return library;
}

struct link_map *private_library_open(const char *name, struct text *reason)
{
    struct link_map *library = dependency_open(name, RTLD_NOW | RTLD_LOCAL, open_privately);

    if (!library)
        TEXT_ADD(reason, dlerror());
    return library;
}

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
                                            {"sigprocmask", import_succeeds},
                                            {"pthread_sigmask", import_succeeds},
                                            {"pipe2", import_fails},
                                            {"pipe", import_fails},
                                            {0}};

    unwinder = private_library_open(UNWIND_LIBRARY, reason);
    if (!unwinder)
        return false;
    imports_redirect(unwinder, tamed);
    if (rules_init(find_in_unwinder))
        return true;
    TEXT_ADD(reason, UNWIND_LIBRARY " had no memory to start with, or lacks a function that hotbin needs");
    return false;
}
