#include "lsb/mpi.h"

#include <dlfcn.h>

struct mpi_library mpi;

static bool is_disowned;
static void (*at_finalize)(void);

static handle find_constant(const char *name)
{
    return (handle)dlsym(RTLD_DEFAULT, name);
}

/* A library with MPI 5's standard ABI may also export its native one's symbols, so it is asked first. The
 * world is 0 for an ABI that we do not know. */
static struct mpi_library find_constants(void)
{
    int (*get_version)(int *, int *) = dlsym(RTLD_DEFAULT, "MPI_Abi_get_version");
    int major = -1, minor = -1;

    if (get_version && get_version(&major, &minor) == 0 && major > 0)
        return (struct mpi_library){.world = major == 1 ? 0x101 : 0,
                                    .self = 0x102,
                                    .byte = 0x247,
                                    .real = 0x214,
                                    .maximum = 0x23,
                                    .handle_mask = UINTPTR_MAX};
    if (find_constant("MPIR_Dup_fn"))
        return (struct mpi_library){.world = 0x44000000,
                                    .self = 0x44000001,
                                    .byte = 0x4c00010d,
                                    .real = 0x4c00080b,
                                    .maximum = 0x58000001,
                                    .handle_mask = UINT32_MAX,
                                    .ignored_status = (void *)1};
    return (struct mpi_library){.world = find_constant("ompi_mpi_comm_world"),
                                .self = find_constant("ompi_mpi_comm_self"),
                                .byte = find_constant("ompi_mpi_byte"),
                                .real = find_constant("ompi_mpi_double"),
                                .maximum = find_constant("ompi_mpi_op_max"),
                                .handle_mask = UINTPTR_MAX};
}

bool mpi_is_loaded(void)
{
    if (mpi.world)
        return true;
    struct mpi_library found = find_constants();
    bool found_all = found.world;
#define FIND(name, parameters) found_all = found_all && (found.name = dlsym(RTLD_DEFAULT, "PMPI_" #name));
    MPI_CALLS(FIND)
    dlerror();
    if (found_all)
        mpi = found;
    return found_all;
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
