#include "preload/subjects/openmp/runtime.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "common/text.h"
#include "preload/core/imports.h"
#include "preload/core/loaded.h"
#include "preload/sample/modules.h"

static const char names[ENTRY_COUNT][56] = {
#define ENTRY(name, handler, kind) #name,
#include "preload/subjects/openmp/entries.def"
    "omp_get_thread_num", "omp_get_num_threads", "omp_get_max_threads",
    "__kmpc_fork_call",   "__kmpc_fork_teams",
};

/* A library and its runtime, where one runtime does not serve all. The list only grows. */
struct binding {
    struct binding *next;
    uintptr_t map_start, eh_frame;
    struct gomp_runtime runtime;
};

/* In place of a map_start. */
enum { CLOSED = 1, TAKEN };

const struct gomp_runtime *global_runtime;
static struct binding *bindings;

static const struct link_map *object_at(const void *address)
{
    struct object object;

    return object_find((uintptr_t)address, &object) ? object.link_map : NULL;
}

/* The runtime stays loaded from here on, since its addresses are kept and its threads outlive their regions.
 */
static bool read_entries(const void *function, void *scope, struct gomp_runtime *runtime)
{
    Dl_info home;
    void *library = dladdr(function, &home) ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    for (int i = 0; library && i < ENTRY_COUNT; i++) {
        void *own = dlsym(library, names[i]), *first = scope ? dlsym(scope, names[i]) : own;
        /* Before glibc 2.36, RTLD_NEXT gives a symbol's oldest version, whose locks have another layout. */
        runtime->entries[i] = object_at(first) == object_at(own) ? own : first;
    }
    return library;
}

/* Returns a binding to the runtime that no library has yet: one that a closed library has left, or a new one.
 */
static struct binding *bind_to(const void *function, void *scope)
{
    struct gomp_runtime runtime;
    struct binding *binding = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE);

    if (!read_entries(function, scope, &runtime))
        return NULL;
    for (; binding; binding = binding->next) {
        uintptr_t closed = CLOSED;
        if (memcmp(&binding->runtime, &runtime, sizeof runtime) == 0 &&
            __atomic_compare_exchange_n(&binding->map_start, &closed, TAKEN, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return binding;
    }
    if (!(binding = pages_map(sizeof *binding)))
        return NULL;
    *binding = (struct binding){__atomic_load_n(&bindings, __ATOMIC_RELAXED), TAKEN, .runtime = runtime};
    while (!__atomic_compare_exchange_n(&bindings, &binding->next, binding, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return binding;
}

void runtime_forget_unloaded(void)
{
    for (struct binding *known = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE); known; known = known->next) {
        uintptr_t start = __atomic_load_n(&known->map_start, __ATOMIC_RELAXED);
        if (start > TAKEN && !address_is_in_module(start))
            __atomic_compare_exchange_n(&known->map_start, &start, CLOSED, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED);
    }
}

/* The runtime that the loader has bound this import to, or NULL. A lazy slot still points into its own
 * object. */
static const struct link_map *bound_runtime(const struct link_map *importer, const char *name,
                                            const void *function)
{
    if (!starts_with(name, "omp_") && !starts_with(name, "GOMP_") && !starts_with(name, "__kmpc_"))
        return NULL;
    const struct link_map *home = object_at(function);
    return home != importer && home != object_at(&bindings) ? home : NULL;
}

static bool is_of_another(const struct link_map *importer, const char *name, void *present, void *function)
{
    const struct link_map *home = bound_runtime(importer, name, present);

    return home && home != object_at(function);
}

static int imports_from_another(struct dl_phdr_info *object, size_t bytes, void *function)
{
    const struct link_map *importer = object_at(object->dlpi_phdr);

    (void)bytes;
    return importer && imports_search(importer, is_of_another, function);
}

struct wanted_entry {
    const char *name;
    void *function;
};

/* A library keeps the runtime that it was bound to, even if another joins the global scope later. */
static bool find_in_earlier_binding(const struct link_map *importer, const char *name, void *present,
                                    void *argument)
{
    const struct link_map *home = bound_runtime(importer, name, present);
    struct wanted_entry *wanted = argument;

    if (home && home != object_at(dlsym(RTLD_DEFAULT, name)))
        wanted->function = find_in_library_at((uintptr_t)present, wanted->name);
    return wanted->function;
}

static const struct gomp_runtime *ask_loader(enum entry entry, const struct object *caller)
{
    void *global = dlsym(RTLD_NEXT, names[entry]);
    bool serves_all = global && !dl_iterate_phdr(imports_from_another, global);
    struct wanted_entry earlier = {names[entry]};

    if (!serves_all && caller->link_map)
        imports_search(caller->link_map, find_in_earlier_binding, &earlier);
    void *function = earlier.function ? earlier.function : global;
    function = function ? function : find_in_library_at(caller->start, names[entry]);
    function = function ? function : find_loaded_function(names[entry]);
    struct binding *binding = function ? bind_to(function, function == global ? RTLD_NEXT : NULL) : NULL;
    if (!binding)
        return NULL;
    if (serves_all) {
        __atomic_store_n(&global_runtime, &binding->runtime, __ATOMIC_RELEASE);
        return &binding->runtime;
    }
    binding->eh_frame = caller->eh_frame_header;
    __atomic_store_n(&binding->map_start, caller->start, __ATOMIC_RELEASE);
    return &binding->runtime;
}

const struct gomp_runtime *runtime_find_slowly(enum entry entry, uintptr_t caller,
                                               const struct gomp_runtime *of_team)
{
    struct object object;

    if (!object_find(caller, &object))
        object = (struct object){0};
    for (const struct binding *known = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE); known;
         known = known->next)
        if (known->map_start == object.start && known->eh_frame == object.eh_frame_header &&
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
