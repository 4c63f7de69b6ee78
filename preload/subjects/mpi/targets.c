#include "preload/subjects/mpi/targets.h"

#include "preload/core/imports.h"
#include "preload/core/loaded.h"
#include "preload/core/stand_ins.h"
#include "preload/sample/thread.h"
#include "preload/subjects/mpi/library.h"

/* The lists only grow, so that they are read without the lock. Nobody asks the loader while holding it. */
static struct {
    struct lock lock;
    struct target *all, *unused;
    size_t unused_count;
    /* A library that is not counted is a shim if its MPI_Init leads to a stand-in's. Nothing is then lost. */
    bool may_have_shim, has_shim;
} targets;

void targets_after_fork(void)
{
    targets.lock = (struct lock){0};
    targets.unused_count = 0;
}

/* As the loader would have bound the caller. After a tail call the caller is not known, and any library
 * serves. */
static struct target ask_loader(const char *name, uintptr_t caller)
{
    struct target target = {0, UINTPTR_MAX, find_global_function(name)};
    struct object object;
    uintptr_t user = caller;

    if (!target.function) {
        if (!object_find(caller, &object))
            object = (struct object){.start = caller, .end = caller + 1};
        target = (struct target){object.start, object.end - object.start, find_in_library_at(caller, name)};
    }
    if (!target.function)
        user = (uintptr_t)(target.function = find_loaded_function(name));
    void *comm_rank = find_function_for(user, "PMPI_Comm_rank");
    target.library = comm_rank ? comm_rank : target.function;
    return target;
}

/* Without the loader, so that a message that awaits the host's dlerror stays. */
static struct target find_original(const char *name)
{
    struct target target = {0, UINTPTR_MAX, stand_in_original_named(name)};
    struct object object;

    if (object_find((uintptr_t)target.function, &object))
        target.library =
            (void *)(object.link_map->l_addr + object_symbol(object.link_map, "PMPI_Comm_rank")->st_value);
    return target;
}

static struct target *find_free_entry(struct target **list)
{
    for (; *list; list = &(*list)->next_of_call)
        if (!(*list)->callers_bytes)
            return *list;
    if (!targets.unused_count && (targets.unused = pages_map(PAGE_BYTES)))
        targets.unused_count = PAGE_BYTES / sizeof *targets.unused;
    if (!targets.unused)
        return NULL;
    struct target *entry = &targets.unused[--targets.unused_count];
    entry->next_of_all = targets.all;
    __atomic_store_n(&targets.all, entry, __ATOMIC_RELEASE);
    __atomic_store_n(list, entry, __ATOMIC_RELEASE);
    return entry;
}

struct target *target_add(struct call *call, const struct call_row *row, enum spelling spelling,
                          uintptr_t caller, struct target *spare)
{
    const char *name = row->name + (spelling == AS_MPI || spelling == AS_LOOKED_UP_MPI);
    bool is_looked_up = spelling >= AS_LOOKED_UP_PMPI;

    *spare = is_looked_up ? find_original(name) : ask_loader(name, caller);
    spare->starts_mpi = row->rule == RULE_INIT;
    if (is_looked_up && spare->starts_mpi && targets.may_have_shim && !mpi.Comm_rank)
        targets.has_shim = true;
    if (!spare->function)
        return NULL;
    signal_mask mask = signals_block();
    lock_acquire(&targets.lock);
    struct target *entry = find_free_entry(&call->targets[spelling]);
    if (entry) {
        entry->callers_start = spare->callers_start;
        entry->function = spare->function;
        entry->library = spare->library;
        entry->starts_mpi = spare->starts_mpi;
        entry->is_uncounted = false;
        __atomic_store_n(&entry->callers_bytes, spare->callers_bytes, __ATOMIC_RELEASE);
    }
    lock_release(&targets.lock);
    signals_restore(mask);
    return entry ? entry : spare;
}

/* The executable's copy of a variable is the live one. */
static void *find_own_variable(uintptr_t library, const char *name)
{
    return find_in_library_at(library, name) ? find_variable_for(library, name) : NULL;
}

/* Only the library itself is asked, since a shim with the same names may come first in the global scope. */
void target_identify(const struct target *target)
{
    mpi_identify(&mpi, FOR_QUERIES,
                 (struct mpi_finder){find_in_library_at, find_own_variable, (uintptr_t)target->library});
}

void target_leave_uncounted(struct target *target)
{
    static bool has_noted;

    target->is_uncounted = true;
    if (target->starts_mpi && !targets.has_shim) {
        targets.may_have_shim = true;
        return;
    }
    targets.may_have_shim = false;
    if (!has_noted && !targets.has_shim)
        note_add(NOTE_WARNING,
                 "An MPI library's calls were passed on untouched and not counted. Its ABI is not "
                 "Open MPI's, MPICH's or version 1 of the standard one, or it is the process's second "
                 "MPI. The samples are complete.");
    has_noted = true;
}

void targets_forget_unloaded(void)
{
    for (struct target *target = __atomic_load_n(&targets.all, __ATOMIC_ACQUIRE); target;
         target = target->next_of_all)
        if (__atomic_load_n(&target->callers_bytes, __ATOMIC_ACQUIRE) &&
            ((target->callers_start && !address_is_in_module(target->callers_start)) ||
             !address_is_in_module((uintptr_t)target->function) ||
             !address_is_in_module((uintptr_t)target->library)))
            __atomic_store_n(&target->callers_bytes, 0, __ATOMIC_RELEASE);
}
