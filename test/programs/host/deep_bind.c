/* Its first thread is started by a library that binds straight to libc. Built with -DPLUGIN, it is that
 * library. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

#include "burn.h"

#ifdef PLUGIN

static void *brief(void *unused)
{
    return unused;
}
__attribute__((constructor)) static void on_load(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, brief, NULL);
    pthread_join(thread, NULL);
}

#else

int main(int argc, char **argv)
{
    if (argc < 2 || !dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND))
        return 1;
    BURN(0.1);
    return 0;
}

#endif
