#include "preload/openmp/runtime.h"

#include <errno.h>

#include "preload/loaded.h"
#include "preload/sample/modules.h"

static const char names[ENTRY_COUNT][56] = {
#define ENTRY(name, handler, kind) #name,
#include "preload/openmp/entries.def"
    "omp_get_thread_num", "omp_get_num_threads", "omp_get_max_threads",
    "__kmpc_fork_call",   "__kmpc_fork_teams",
};

/* A library that is bound to a runtime outside the global scope. The list only grows. */
struct binding {
    const struct binding *next;
    const void *map_start, *eh_frame;
    struct gomp_runtime runtime;
};

const struct gomp_runtime *global_runtime;
static const struct binding *bindings;

/* The runtime stays loaded from here on, since its addresses are kept. */
static struct binding *bind_to(const void *function, void *scope)
{
    Dl_info home;
    void *library = dladdr(function, &home) ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    struct binding *binding = library ? pages_map(sizeof *binding) : NULL;

    for (int i = 0; binding && i < ENTRY_COUNT; i++)
        binding->runtime.entries[i] = dlsym(scope ? scope : library, names[i]);
    return binding;
}

static const struct gomp_runtime *ask_loader(enum entry entry, const struct dl_find_object *caller)
{
    void *function = dlsym(RTLD_NEXT, names[entry]);
    struct binding *binding;

    if (function) {
        if ((binding = bind_to(function, RTLD_NEXT)))
            __atomic_store_n(&global_runtime, &binding->runtime, __ATOMIC_RELEASE);
        return binding ? &binding->runtime : NULL;
    }
    void *library = caller->dlfo_link_map && caller->dlfo_link_map->l_name[0]
                        ? dlopen(caller->dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (library) {
        function = dlsym(library, names[entry]);
        /* Not through our wrapper: nothing is unloaded. */
        ((__typeof__(&dlclose))dlsym(RTLD_NEXT, "dlclose"))(library);
    }
    if (!(function = function ? function : find_loaded_function(names[entry])) ||
        !(binding = bind_to(function, NULL)))
        return NULL;
    binding->map_start = caller->dlfo_map_start;
    binding->eh_frame = caller->dlfo_eh_frame;
    binding->next = __atomic_load_n(&bindings, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&bindings, &binding->next, binding, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return &binding->runtime;
}

const struct gomp_runtime *runtime_find_slowly(enum entry entry, uintptr_t caller,
                                               const struct gomp_runtime *of_team)
{
    struct dl_find_object object;

    if (_dl_find_object((void *)caller, &object) != 0)
        object = (struct dl_find_object){0};
    for (const struct binding *known = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE); known;
         known = known->next)
        if (known->map_start == object.dlfo_map_start && known->eh_frame == object.dlfo_eh_frame &&
            known->runtime.entries[entry])
            return &known->runtime;
    if (of_team && of_team->entries[entry])
        return of_team;
    int saved_errno = errno;
    const struct gomp_runtime *runtime = ask_loader(entry, &object);
    dlerror();
    errno = saved_errno;
    return runtime;
}
