/* Put in front of a real MPI, it claims a version of the standard ABI, while the native symbols are there
 * too. */
#include <dlfcn.h>

#ifndef MAJOR
#define MAJOR 2
#endif

int MPI_Abi_get_version(int *major, int *minor)
{
    *major = MAJOR;
    *minor = MAJOR < 0 ? -1 : 0;
    return 0;
}

/* The library that has this is the one that is asked. */
int PMPI_Comm_rank(void *communicator, int *rank)
{
    return ((__typeof__(PMPI_Comm_rank) *)dlsym(RTLD_NEXT, "PMPI_Comm_rank"))(communicator, rank);
}
