#include "preload/subjects/mpi/lookups.h"

#include <limits.h>

#include "common/text.h"
#include "preload/core/imports.h"
#include "preload/core/process.h"
#include "preload/sample/thread.h"

static bool is_wanted(void)
{
    return process_is_profiled() && !(process_settings()->skip & SKIP_MPI);
}

/* A serial stand-in for MPI, or a shim with an ABI of its own, has none of these. */
static bool is_mpi(const struct link_map *library)
{
    return object_defines(library, "PMPI_Comm_rank") &&
           (object_defines(library, "MPIR_Dup_fn") || object_defines(library, "ompi_mpi_comm_world") ||
            object_defines(library, "MPI_Abi_get_version"));
}

static __attribute__((noinline)) void note_unwatched(const struct link_map *library)
{
    struct text note = TEXT(PATH_MAX);

    TEXT_ADD(
        &note, "If the program calls ", library->l_name,
        " through dlsym or RTLD_DEEPBIND, those calls are not counted: it is the process's second MPI, or "
        "the system forbids changing its table of symbols.");
    note_add(NOTE_INFO, note.chars);
}

void lookups_take_library(const struct link_map *library)
{
    if (library->l_name[0] && is_mpi(library) && is_wanted() &&
        !stand_ins_install(library, list_mpi_stand_ins))
        note_unwatched(library);
}

void lookups_prepare(void)
{
    if (is_wanted() && sampler.record->rank >= 0)
        stand_ins_cover_dladdr();
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next)
        lookups_take_library(library);
}
