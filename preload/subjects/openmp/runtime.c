#include "preload/subjects/openmp/runtime.h"

#include <errno.h>
#include <link.h>
#include <string.h>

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

/* A walk over the runtime's functions that the loader has resolved for one object. */
struct imports {
    const ElfW(Sym) * symbols;
    const char *strings;
    const ElfW(Rela) * tables[2];
    size_t bytes[2];
    uintptr_t base;
    const struct link_map *importer;
    const char *name;
    const void *function;
};

static struct imports imports_of(const struct link_map *object)
{
    struct imports imports = {.base = object ? object->l_addr : 0, .importer = object};

    for (const ElfW(Dyn) *entry = object ? object->l_ld : NULL; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the base, unless the section is read-only. */
        uintptr_t value = entry->d_un.d_val, address = value < imports.base ? value + imports.base : value;
        if (entry->d_tag == DT_SYMTAB)
            imports.symbols = (const void *)address;
        else if (entry->d_tag == DT_STRTAB)
            imports.strings = (const void *)address;
        else if (entry->d_tag == DT_JMPREL || entry->d_tag == DT_RELA)
            imports.tables[entry->d_tag == DT_RELA] = (const void *)address;
        else if (entry->d_tag == DT_PLTRELSZ || entry->d_tag == DT_RELASZ)
            imports.bytes[entry->d_tag == DT_RELASZ] = value;
    }
    return imports;
}

static bool is_runtime_name(const char *name)
{
    return strncmp(name, "omp_", 4) == 0 || strncmp(name, "GOMP_", 5) == 0 ||
           strncmp(name, "__kmpc_", 7) == 0;
}

static bool next_import(struct imports *imports)
{
    for (size_t i = 0; i < COUNT_OF(imports->tables); i++)
        while (imports->tables[i] && imports->bytes[i] >= sizeof(ElfW(Rela))) {
            const ElfW(Rela) *slot = imports->tables[i]++;
            uint32_t type = ELF64_R_TYPE(slot->r_info);
            imports->bytes[i] -= sizeof *slot;
            if (!RELOCATION_IS_IMPORT(type))
                continue;
            const ElfW(Sym) *symbol = &imports->symbols[ELF64_R_SYM(slot->r_info)];
            imports->name = imports->strings + symbol->st_name;
            if (symbol->st_shndx != SHN_UNDEF || !is_runtime_name(imports->name))
                continue;
            imports->function = *(void *const *)(imports->base + slot->r_offset);
            /* A lazy slot still points into its own object. */
            const struct link_map *home = object_at(imports->function);
            if (home && home != imports->importer && home != object_at(&bindings))
                return true;
        }
    return false;
}

static int imports_from_another(struct dl_phdr_info *object, size_t bytes, void *function)
{
    struct imports imports = imports_of(object_at(object->dlpi_phdr));

    (void)bytes;
    while (next_import(&imports))
        if (object_at(imports.function) != object_at(function))
            return true;
    return false;
}

/* A library keeps the runtime that it was bound to, even if another joins the global scope later. */
static void *find_in_earlier_binding(enum entry entry, const struct link_map *caller)
{
    for (struct imports imports = imports_of(caller); next_import(&imports);) {
        const struct link_map *home = object_at(imports.function);
        if (home == object_at(dlsym(RTLD_DEFAULT, imports.name)))
            continue;
        void *function = find_in_library_at((uintptr_t)imports.function, names[entry]);
        if (function)
            return function;
    }
    return NULL;
}

static const struct gomp_runtime *ask_loader(enum entry entry, const struct object *caller)
{
    void *global = dlsym(RTLD_NEXT, names[entry]);
    bool serves_all = global && !dl_iterate_phdr(imports_from_another, global);
    void *function = serves_all ? NULL : find_in_earlier_binding(entry, caller->link_map);

    function = function ? function : global;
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
