#include "lsb/mpi.h"

#include <dlfcn.h>

struct mpi_library mpi;

static bool is_disowned;
static void (*at_finalize)(void);

static void *find_symbol(uintptr_t user, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);

    (void)user;
    dlerror();
    return address;
}

bool mpi_is_loaded(void)
{
    return mpi.world || mpi_identify(&mpi, FOR_MESSAGES, (struct mpi_finder){find_symbol, find_symbol});
}

bool mpi_is_running(void)
{
    int has_started = 0, has_ended = 0;

    if (is_disowned || !mpi_is_loaded())
        return false;
    mpi.Initialized(&has_started);
    mpi.Finalized(&has_ended);
    return has_started && !has_ended;
}

static int copy_nothing(handle communicator, int key, void *state, void *value, void *copy, int *is_copied)
{
    (void)communicator, (void)key, (void)state, (void)value, (void)copy;
    return *is_copied = 0;
}

static int on_deletion(void)
{
    at_finalize();
    return 0;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, while all else still works. */
void mpi_call_at_finalize(void (*function)(void))
{
    int key;

    if (!at_finalize && mpi.Comm_create_keyval(copy_nothing, on_deletion, &key, NULL) == 0)
        mpi.Comm_set_attr(mpi.self, key, NULL);
    at_finalize = function;
}

void mpi_disown(void)
{
    int has_started = 0;

    if (mpi.world)
        mpi.Initialized(&has_started);
    is_disowned = has_started;
}

void mpi_send(handle communicator, int rank, const void *data, size_t bytes)
{
    mpi.Send(data, (int)bytes, mpi.byte, rank, 0, communicator);
}

void mpi_receive(handle communicator, int rank, void *data, size_t max_bytes)
{
    mpi.Recv(data, (int)max_bytes, mpi.byte, rank, 0, communicator, mpi.ignored_status);
}

double mpi_maximum(handle communicator, double value)
{
    double maximum = value;

    mpi.Allreduce(&value, &maximum, 1, mpi.real, mpi.maximum, communicator);
    return maximum;
}
