#include "preload/mpi/counts.h"

#include <limits.h>

#include "preload/mpi/mpi.h"
#include "preload/mpi/python.h"

struct mpi_process mpi_process;
struct mpi_site_record uncounted_site;

/* An entry of site_index without a number says what kind of caller it is. */
static char from_binding, from_mpi, from_python;

struct mpi_thread *mpi_thread_create(struct thread *thread)
{
    size_t bytes = sizeof(struct mpi_thread_record);
    struct mpi_thread_record *record = store_add(BLOCK_MPI_THREAD, thread->tree.owner, bytes, bytes, bytes);

    thread->mpi = record ? pages_map(sizeof *thread->mpi) : NULL;
    if (thread->mpi)
        *thread->mpi = (struct mpi_thread){record, .owner = thread->tree.owner};
    return thread->mpi;
}

void mpi_thread_free(struct thread *thread)
{
    if (!thread->mpi)
        return;
    index_free(&thread->mpi->site_index);
    index_free(&thread->mpi->peer_index);
    index_free(&thread->mpi->route_index);
    pages_unmap(thread->mpi->scratch, thread->mpi->scratch_bytes);
    pages_unmap(thread->mpi, sizeof *thread->mpi);
    thread->mpi = NULL;
}

static struct site add_site(struct mpi_thread *thread, struct call *call, const uint64_t key[2],
                            struct frame caller, uint32_t script_line)
{
    if (!call->label)
        call->label = label_add(call->row->name + 1);
    const struct mpi_site_record site = {call->label,
                                         caller.module,
                                         caller.offset,
                                         script_line,
                                         call->rule == RULE_INIT || call->rule == RULE_FINALIZE,
                                         .min_ns = UINT64_MAX};
    struct mpi_site_record *record =
        index_reserve(&thread->site_index)
            ? record_list_add(&thread->sites, BLOCK_MPI_SITES, thread->owner, &site, sizeof site)
            : NULL;

    if (!record) {
        add_count(&mpi_process.record->lost_calls, 1);
        return (struct site){&uncounted_site, 0};
    }
    index_insert(&thread->site_index, (struct index_entry){{key[0], key[1]}, record, thread->sites.count});
    return (struct site){record, thread->sites.count};
}

static struct site find_native_site(struct mpi_thread *thread, struct call *call, uintptr_t return_address,
                                    bool is_direct)
{
    /* Behind a binding the key is one less, as the same address may also be marked as a binding's. */
    const uint64_t key[2] = {return_address - !is_direct, (uintptr_t)call};
    const struct index_entry *known = index_find(&thread->site_index, key[0], key[1]);

    return known && known->number ? (struct site){known->record, known->number}
                                  : add_site(thread, call, key, frame_at(return_address - 1), 0);
}

static bool find_python_site(struct mpi_thread *thread, struct call *call, struct site *site)
{
    struct python_caller caller;

    if (!python_find_caller(&caller, call->rule == RULE_INIT))
        return false;
    /* Addresses have 48 bits, which leaves room for the line. */
    const uint64_t key[2] = {(uintptr_t)caller.code ^ (uint64_t)caller.line << 44, (uintptr_t)call};
    const struct index_entry *known = index_find(&thread->site_index, key[0], key[1]);
    if (known) {
        *site = (struct site){known->record, known->number};
    } else {
        struct text name = TEXT(PATH_MAX);
        python_describe_caller(&caller, &name);
        *site = add_site(thread, call, key, (struct frame){label_add(name.chars), MODULE_LABEL}, caller.line);
    }
    python_release_caller(&caller, !known);
    return true;
}

static void *classify_caller(struct mpi_thread *thread, const struct call *call, uintptr_t return_address)
{
    const struct index_entry *known = index_find(&thread->site_index, return_address, (uintptr_t)call);
    struct module module = {.role = ROLE_HOST};

    if (known)
        return known->record;
    module_find(return_address - 1, &module);
    void *kind = module.role == ROLE_BINDING  ? &from_binding
                 : module.role == ROLE_MPI    ? &from_mpi
                 : module.role == ROLE_MPI4PY ? &from_python
                                              : NULL;
    if (kind && index_reserve(&thread->site_index))
        index_insert(&thread->site_index, (struct index_entry){{return_address, (uintptr_t)call}, kind, 0});
    return kind;
}

struct site site_find_slowly(struct thread *thread, struct call *call, const void *frame)
{
    struct cursor cursor = cursor_from_frame(frame);
    const void *kind = classify_caller(thread->mpi, call, cursor.pc);
    struct site site = {NULL, 0};

    if (kind == &from_mpi || (kind == &from_python && find_python_site(thread->mpi, call, &site)))
        return site;
    if (kind == &from_binding)
        walk_out_of_bindings(&cursor, thread->stack);
    return find_native_site(thread->mpi, call, cursor.pc, !kind);
}

struct mpi_peer_record *peer_of_world_rank(struct mpi_thread *thread, int rank)
{
    const struct index_entry *known = index_find(&thread->peer_index, rank, 0);
    const struct mpi_peer_record peer = {.rank = rank};

    if (known || rank < 0)
        return known ? known->record : NULL;
    struct mpi_peer_record *record =
        index_reserve(&thread->peer_index)
            ? record_list_add(&thread->peers, BLOCK_MPI_PEERS, thread->owner, &peer, sizeof peer)
            : NULL;
    if (record)
        index_insert(&thread->peer_index, (struct index_entry){{rank, 0}, record, 0});
    return record;
}

struct mpi_peer_record *peer_find_slowly(struct mpi_thread *thread, handle communicator, int rank)
{
    struct index_entry route = {{communicator, rank}, NULL, mpi_process.communicator_generation};
    struct index_entry *stale = index_find(&thread->route_index, communicator, rank);

    route.record =
        peer_of_world_rank(thread, communicator == mpi.world ? rank : mpi_translate_rank(communicator, rank));
    if (route.record && stale)
        *stale = route;
    else if (route.record && index_reserve(&thread->route_index))
        index_insert(&thread->route_index, route);
    return route.record;
}

void *mpi_scratch(struct mpi_thread *thread, size_t bytes)
{
    if (UNLIKELY(bytes > thread->scratch_bytes)) {
        pages_unmap(thread->scratch, thread->scratch_bytes);
        thread->scratch = pages_map(round_up(2 * bytes, PAGE_BYTES));
        thread->scratch_bytes = thread->scratch ? round_up(2 * bytes, PAGE_BYTES) : 0;
    }
    return thread->scratch;
}
