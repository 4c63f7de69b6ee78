/* A program that reaches MPI as with MPItrampoline. It is linked with a shim that has an ABI of its own, and
 * whose MPI_Init opens the adapter that the variable ADAPTER names. Only that is linked with the real MPI.
 * With -DNAMESPACE the adapter gets a link namespace of its own, and otherwise RTLD_DEEPBIND. */
#if defined(ADAPTER)
#include <mpi.h>
#include <stddef.h>

int adapt_init(void)
{
    return MPI_Init(NULL, NULL);
}

int adapt_bcast(void *data, int bytes)
{
    return MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

int adapt_finalize(void)
{
    return MPI_Finalize();
}

#elif defined(SHIM)
#include <dlfcn.h>
#include <stdlib.h>

static int (*bcast)(void *, int), (*finalize)(void);

int MPI_Init(void)
{
#ifdef NAMESPACE
    void *adapter = dlmopen(LM_ID_NEWLM, getenv("ADAPTER"), RTLD_NOW);
#else
    void *adapter = dlopen(getenv("ADAPTER"), RTLD_NOW | RTLD_DEEPBIND);
#endif

    bcast = dlsym(adapter, "adapt_bcast");
    finalize = dlsym(adapter, "adapt_finalize");
    return ((int (*)(void))dlsym(adapter, "adapt_init"))();
}

int PMPI_Comm_rank(void)
{
    abort();
}

int MPI_Bcast(void *data, int bytes)
{
    return bcast(data, bytes);
}

int MPI_Finalize(void)
{
    return finalize();
}

#else
int MPI_Init(void), MPI_Bcast(void *data, int bytes), MPI_Finalize(void);

int main(void)
{
    char data[24] = "";
    int errors = MPI_Init();

    errors += MPI_Bcast(data, sizeof data); /* The program's. */
    return errors + MPI_Finalize();
}
#endif
