/* Knows nothing of OpenMP itself: opens each library privately, and calls its run_all.
 * A name after "+" joins the global scope, and one after "-" is closed again. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library =
            dlopen(argv[i] + strspn(argv[i], "+-"), RTLD_NOW | (*argv[i] == '+' ? RTLD_GLOBAL : RTLD_LOCAL));
        if (!library) {
            puts(dlerror());
            return 1;
        }
        ((int (*)(void))dlsym(library, "run_all"))();
        if (*argv[i] == '-')
            dlclose(library);
    }
    return 0;
}
