#include "preload/subjects/mpi/targets.h"

#include "preload/core/loaded.h"
#include "preload/sample/thread.h"
#include "preload/subjects/mpi/library.h"

/* The lists only grow, so that they are read without the lock. Nobody asks the loader while holding it. */
static struct {
    struct lock lock;
    struct target *all, *unused;
    size_t unused_count;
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
    *spare = ask_loader(row->name + (spelling == AS_MPI), caller);
    if (!spare->function)
        return NULL;
    signal_mask mask = signals_block();
    lock_acquire(&targets.lock);
    struct target *entry = find_free_entry(&call->targets[spelling]);
    if (entry) {
        entry->callers_start = spare->callers_start;
        entry->function = spare->function;
        entry->library = spare->library;
        entry->is_uncounted = false;
        __atomic_store_n(&entry->callers_bytes, spare->callers_bytes, __ATOMIC_RELEASE);
    }
    lock_release(&targets.lock);
    signals_restore(mask);
    return entry ? entry : spare;
}

void target_identify(const struct target *target)
{
    mpi_identify(&mpi, FOR_QUERIES,
                 (struct mpi_finder){find_function_for, find_variable_for, (uintptr_t)target->library});
}

void target_leave_uncounted(struct target *target)
{
    static bool has_noted;

    target->is_uncounted = true;
    if (!has_noted)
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
