/* Knows nothing of OpenMP itself: opens each library privately, and calls its run_all. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            puts(dlerror());
            return 1;
        }
        ((int (*)(void))dlsym(library, "run_all"))();
    }
    return 0;
}
