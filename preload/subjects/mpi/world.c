#include "preload/subjects/mpi/world.h"

#include "preload/sample/system.h"

/* Further ones are counted, but never asked. */
enum { MAX_SESSIONS = 64 };

static struct {
    struct lock lock;
    handle sessions[MAX_SESSIONS];
    size_t session_count;
    handle group; /* Of the first session, once it is needed. It must be freed before that ends. */
} world;

static handle group_of_first_session(void)
{
    if (!world.group && mpi.Group_from_session_pset)
        mpi.Group_from_session_pset(world.sessions[0], "mpi://WORLD", &world.group);
    return world.group;
}

struct place_in_world world_open(handle session)
{
    struct place_in_world place = {0};

    if (!session) {
        mpi.Comm_rank(mpi.world, &place.rank);
        mpi.Comm_size(mpi.world, &place.size);
        return place;
    }
    lock_acquire(&world.lock);
    if (world.session_count < MAX_SESSIONS)
        world.sessions[world.session_count++] = session;
    if (group_of_first_session()) {
        mpi.Group_rank(world.group, &place.rank);
        mpi.Group_size(world.group, &place.size);
    }
    lock_release(&world.lock);
    return place;
}

void world_close(handle session)
{
    lock_acquire(&world.lock);
    for (size_t i = 0; i < world.session_count; i++) {
        if (world.sessions[i] != session)
            continue;
        if (i == 0 && world.group) {
            mpi.Group_free(&world.group);
            world.group = 0;
        }
        world.sessions[i] = world.sessions[--world.session_count];
        break;
    }
    lock_release(&world.lock);
}

static int translate(handle communicator, int rank, handle world_group)
{
    handle group = 0;
    int is_inter = 0, world_rank = -1;

    mpi.Comm_test_inter(communicator, &is_inter);
    (is_inter ? mpi.Comm_remote_group : mpi.Comm_group)(communicator, &group);
    mpi.Group_translate_ranks(group, 1, &rank, world_group, &world_rank);
    mpi.Group_free(&group);
    return world_rank;
}

int world_rank_of(handle communicator, int rank)
{
    handle group = 0;
    int has_started = 0, has_ended = 0, world_rank = -1;

    /* Asking about MPI_COMM_WORLD at any other time is a fatal error. */
    mpi.Initialized(&has_started);
    mpi.Finalized(&has_ended);
    lock_acquire(&world.lock);
    if (world.session_count) {
        if (group_of_first_session())
            world_rank = translate(communicator, rank, world.group);
    } else if (has_started && !has_ended) {
        mpi.Comm_group(mpi.world, &group);
        world_rank = translate(communicator, rank, group);
        mpi.Group_free(&group);
    }
    lock_release(&world.lock);
    return world_rank;
}
