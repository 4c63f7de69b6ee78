/* Opens each plugin privately, calls its `run`, and closes it. A name after "+" joins the global scope, and
 * one after "=" stays open. Says whether the plugin lies where the one before did. With -DUSES_MPI it has MPI
 * itself. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#ifdef USES_MPI
#include <mpi.h>
#endif

int main(int argc, char **argv)
{
    void *last = NULL;

#ifdef USES_MPI
    MPI_Init(NULL, NULL);
#endif
    for (int i = 1; i < argc; i++) {
        void *plugin =
            dlopen(argv[i] + strspn(argv[i], "+="), RTLD_NOW | (*argv[i] == '+' ? RTLD_GLOBAL : 0));
        if (!plugin)
            return puts(dlerror());
        void *run = dlsym(plugin, "run");
        if (!run)
            return puts(dlerror());
        fprintf(stderr, "%s\n", run == last ? "same address" : "new address");
        printf("%d\n", ((int (*)(void))run)());
        last = run;
        if (*argv[i] != '=')
            dlclose(plugin);
    }
#ifdef USES_MPI
    MPI_Finalize();
#endif
    return 0;
}
