#include "preload/subjects/mpi/library.h"

#include "preload/core/loaded.h"

struct mpi_library mpi;

static struct mpi_library open_mpi_constants(uintptr_t library, void *world)
{
    return (struct mpi_library){
        ABI_OPEN_MPI,
        "Open MPI",
        .world = (handle)world,
        .no_operation = (handle)find_variable_for(library, "ompi_mpi_op_no_op"),
        .null_request = (handle)find_variable_for(library, "ompi_request_null"),
        .handle_mask = UINTPTR_MAX,
        .in_place = 1,
        .ignored_status = 0,
        .null_rank = -2,
        .root = -4,
        .cartesian = 1,
        .graph = 2,
        .error_in_status = 18,
        .thread_multiple = 3,
        .status_bytes = sizeof((union mpi_status *)0)->open_mpi,
        .error_offset = offsetof(union mpi_status, open_mpi.error),
    };
}

static struct mpi_library mpich_constants(void)
{
    return (struct mpi_library){
        ABI_MPICH,
        "MPICH",
        .world = 0x44000000,
        .no_operation = 0x5800000e,
        .null_request = 0x2c000000,
        .handle_mask = UINT32_MAX,
        .in_place = -1,
        .ignored_status = 1,
        .null_rank = -1,
        .root = -3,
        .cartesian = 2,
        .graph = 1,
        .error_in_status = 17,
        .thread_multiple = 3,
        .status_bytes = sizeof((union mpi_status *)0)->mpich,
        .error_offset = offsetof(union mpi_status, mpich.error),
    };
}

/* MPI 5.0, chapter 20. */
static struct mpi_library standard_constants(void)
{
    return (struct mpi_library){
        ABI_STANDARD,
        "standard ABI",
        .world = 0x101,
        .no_operation = 0x3d,
        .null_request = 0x180,
        .handle_mask = UINTPTR_MAX,
        .in_place = 1,
        .ignored_status = 0,
        .null_rank = -3,
        .root = -4,
        .cartesian = 211,
        .graph = 212,
        .error_in_status = 19,
        .thread_multiple = 4096,
        .status_bytes = sizeof((union mpi_status *)0)->standard,
        .error_offset = offsetof(union mpi_status, standard.error),
    };
}

/* A library with the standard ABI may also export its native one's symbols, so it is asked first. It may be
 * asked at any time, and a native build answers -1. */
static struct mpi_library find_constants(uintptr_t library)
{
    int (*get_version)(int *, int *) = find_function_for(library, "MPI_Abi_get_version");
    int major = -1, minor = -1;

    if (get_version && get_version(&major, &minor) == 0 && major > 0)
        return major == 1 ? standard_constants() : (struct mpi_library){ABI_UNKNOWN};
    /* MPI_DUP_FN is part of the ABI that MPICH shares with Intel MPI, MVAPICH and Cray MPICH. */
    if (find_function_for(library, "MPIR_Dup_fn"))
        return mpich_constants();
    void *world = find_variable_for(library, "ompi_mpi_comm_world");
    return world ? open_mpi_constants(library, world) : (struct mpi_library){ABI_UNKNOWN};
}

void mpi_identify(uintptr_t library)
{
    struct mpi_library found = find_constants(library);

#define FIND(name, parameters) \
    if (found.abi != ABI_UNKNOWN && !(found.name = find_function_for(library, "PMPI_" #name))) \
        found.abi = ABI_UNKNOWN;
    MPI_QUERIES(FIND)
    if (found.abi != ABI_UNKNOWN)
        mpi = found;
}

/* The standard leaves it to each library where the size and the cancellation are kept. */
struct arrival read_standard_status(const void *status, bool has_source)
{
    const handle byte = 0x247;
    int is_cancelled = 0;
    long long bytes = 0;

    if (has_source)
        mpi.Test_cancelled(status, &is_cancelled);
    if (is_cancelled || (has_source && *(const int *)status == mpi.null_rank))
        return (struct arrival){0, false};
    mpi.Get_elements_x(status, byte, &bytes);
    return (struct arrival){bytes > 0 ? bytes : 0, true};
}

int mpi_translate_rank(handle communicator, int rank)
{
    handle group = 0, world_group = 0;
    int has_world = 0, is_inter = 0, world_rank = -1;

    /* With sessions alone there is no world, and asking about it is a fatal error. */
    mpi.Initialized(&has_world);
    if (!has_world)
        return world_rank;
    mpi.Comm_test_inter(communicator, &is_inter);
    (is_inter ? mpi.Comm_remote_group : mpi.Comm_group)(communicator, &group);
    mpi.Comm_group(mpi.world, &world_group);
    mpi.Group_translate_ranks(group, 1, &rank, world_group, &world_rank);
    mpi.Group_free(&group);
    mpi.Group_free(&world_group);
    return world_rank;
}
