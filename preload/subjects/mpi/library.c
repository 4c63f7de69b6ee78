#include "preload/subjects/mpi/library.h"

struct mpi_library mpi;

/* The standard leaves it to each library where the size and the cancellation are kept. */
struct arrival read_standard_status(const void *status, bool has_source)
{
    int is_cancelled = 0;
    long long bytes = 0;

    if (has_source)
        mpi.Test_cancelled(status, &is_cancelled);
    if (is_cancelled || (has_source && *(const int *)status == mpi.null_rank))
        return (struct arrival){0, false};
    mpi.Get_elements_x(status, mpi.byte, &bytes);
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
