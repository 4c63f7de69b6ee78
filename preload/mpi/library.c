#include "preload/mpi/library.h"

#include <dlfcn.h>

#include "preload/loaded.h"

struct mpi_library mpi;

static struct mpi_library open_mpi_constants(void *world)
{
    return (struct mpi_library){
        ABI_OPEN_MPI,
        "Open MPI",
        .world = (handle)world,
        .no_operation = (handle)find_loaded_variable("ompi_mpi_op_no_op"),
        .null_request = (handle)find_loaded_variable("ompi_request_null"),
        .handle_mask = UINTPTR_MAX,
        .in_place = 1,
        .ignored_status = 0,
        .null_rank = -2,
        .root = -4,
        .cartesian = 1,
        .graph = 2,
        .error_in_status = 18,
        .status_bytes = sizeof((union mpi_status *)0)->open_mpi,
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
        .status_bytes = sizeof((union mpi_status *)0)->mpich,
    };
}

void mpi_identify(void)
{
    /* MPI_DUP_FN is part of the ABI that MPICH shares with Intel MPI, MVAPICH and Cray MPICH. */
    bool is_mpich = dlsym(RTLD_DEFAULT, "MPIR_Dup_fn");
    void *world = is_mpich ? NULL : find_loaded_variable("ompi_mpi_comm_world");
    struct mpi_library found = {.abi = ABI_UNKNOWN};

    if (world)
        found = open_mpi_constants(world);
    else if (is_mpich || find_loaded_function("MPIR_Dup_fn"))
        found = mpich_constants();
#define FIND(name, parameters) \
    if (found.abi != ABI_UNKNOWN && !(found.name = find_loaded_function("PMPI_" #name))) \
        found.abi = ABI_UNKNOWN;
    MPI_QUERIES(FIND)
    dlerror();
    mpi = found;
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
