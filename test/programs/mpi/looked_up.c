/* Two ranks that are not linked with MPI, and find it in the library that the first argument names. Each way
 * of finding MPI_Sendrecv exchanges another number of bytes. Rank 0 prints what the loader tells it. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define FIND(scope, name) ((__typeof__(name) *)dlsym(scope, #name))
#define EXCHANGE(function, bytes) \
    function(out, bytes, byte, 1 - rank, 0, in, sizeof in, byte, 1 - rank, 0, world, MPI_STATUS_IGNORE)

/* What a program calls that was built against a glibc before 2.34, as Julia and conda's Python are. */
__typeof__(dladdr) old_dladdr;
#ifdef __x86_64__
__asm__(".symver old_dladdr, dladdr@GLIBC_2.2.5");
#else
__asm__(".symver old_dladdr, dladdr@GLIBC_2.17");
#endif

static int call_old_dladdr(const void *address, Dl_info *info)
{
    return old_dladdr(address, info);
}

static char out[64], in[64];
static int rank;

static void say(const char *what, const char *answer)
{
    if (rank == 0)
        printf("%s: %s\n", what, answer ? answer : "none");
}

static void describe(__typeof__(dladdr) *ask, void *function)
{
    Dl_info info = {0};

    ask(function, &info);
    say("library", info.dli_fname);
    /* Either of the two names may come first. */
    say("name", info.dli_sname ? info.dli_sname + (info.dli_sname[0] == 'P') : NULL);
    say("is its start", info.dli_saddr == function ? "yes" : "no");
}

int main(int count, char **words)
{
    __typeof__(dladdr) *early_dladdr = FIND(dlopen("libdl.so.2", RTLD_NOW), dladdr);
    void *before = FIND(RTLD_DEFAULT, MPI_Init), *library = count > 1 ? dlopen(words[1], RTLD_NOW) : NULL;
#ifdef OPEN_MPI
    MPI_Comm world = dlsym(library, "ompi_mpi_comm_world");
    MPI_Datatype byte = dlsym(library, "ompi_mpi_byte");
#else
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Datatype byte = MPI_BYTE;
#endif
    void *while_private = FIND(RTLD_DEFAULT, MPI_Init);

    FIND(library, MPI_Init)(NULL, NULL);
    FIND(library, MPI_Comm_rank)(world, &rank);
    say("found too early", before || while_private ? "yes" : "no");
    __typeof__(MPI_Sendrecv) *exchange = FIND(library, MPI_Sendrecv);
    describe(dladdr, exchange);
    describe(early_dladdr, exchange);
    describe(call_old_dladdr, exchange);
    EXCHANGE(exchange, 1);
    __typeof__(MPI_Sendrecv) *profiling_exchange = FIND(library, PMPI_Sendrecv);
    say("found what is not there", dlsym(library, "no_such_function"));
    EXCHANGE(profiling_exchange, 2);
    say("pending error", dlerror());
    dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
    EXCHANGE(FIND(RTLD_DEFAULT, MPI_Sendrecv), 4);
    EXCHANGE(FIND(RTLD_NEXT, MPI_Sendrecv), 8);
    say("the same each way", FIND(RTLD_NEXT, MPI_Sendrecv) == exchange ? "yes" : "no");
    FIND(library, MPI_Finalize)();
    return 0;
}
