// A serial library looks for MPI at run time, and uses it only if it is there.
// build: -ldl
// hot: hot_serial
#include <dlfcn.h>
#include <stdio.h>

#include "burn.h"

extern int MPI_Init(int *argc, char ***argv) __attribute__((weak));

HOT void hot_serial(void)
{
    BURN(0.25);
}

int main(void)
{
    printf("by weak symbol: %d\n", MPI_Init != NULL);
    printf("by dlsym: %d\n", dlsym(RTLD_DEFAULT, "MPI_Init") != NULL);
    if (MPI_Init)
        MPI_Init(NULL, NULL);
    hot_serial();
    return 0;
}
