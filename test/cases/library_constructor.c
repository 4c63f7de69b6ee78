// A library found through RUNPATH starts a thread and computes in its constructor, and again when it is
// unloaded.
// build: -Wl,--enable-new-dtags,-rpath,$ORIGIN
// hot: hot_constructor hot_thread hot_destructor
// plugin: yes
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

#ifdef PLUGIN

HOT void hot_constructor(void)
{
    BURN(0.08);
}

HOT void hot_thread(void)
{
    BURN(0.08);
}

HOT void hot_destructor(void)
{
    BURN(0.08);
}

static void *worker(void *unused)
{
    hot_thread();
    return unused;
}
__attribute__((constructor)) static void on_load(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, worker, NULL);
    hot_constructor();
    pthread_join(thread, NULL);
}

__attribute__((destructor)) static void on_unload(void)
{
    hot_destructor();
}
#else

int main(void)
{
    int moved = chdir("/");
    printf("stale error: %d\n", dlerror() != NULL);
    void *library = dlopen("library_constructor.so", RTLD_NOW);
    printf("moved: %d, closed: %d\n", moved, library ? dlclose(library) : -1);
    return !library;
}

#endif
