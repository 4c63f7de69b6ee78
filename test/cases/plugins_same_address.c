// A pipeline loads one plugin, unloads it and loads another, which lands at the address the first one had.
// build: -ldl
// hot: hot_plugin_a hot_plugin_b
// plugin: two
#include <dlfcn.h>
#include <stdio.h>

#include "burn.h"

#ifdef PLUGIN

#if PLUGIN == 1
HOT int hot_plugin_a(void)
{
    BURN(0.25);
    return 1;
}
#else
HOT int hot_plugin_b(void)
{
    BURN(0.25);
    return 2;
}
#endif

#else

static void *run_plugin(const char *path, const char *name)
{
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin) {
        printf("could not load %s\n", path);
        return NULL;
    }
    void *entry = dlsym(plugin, name);
    printf("%s returned %d\n", name, ((int (*)(void))entry)());
    dlclose(plugin);
    printf("still loaded: %d\n", dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL);
    return entry;
}

int main(void)
{
    void *first = run_plugin("./plugins_same_address-a.so", "hot_plugin_a");
    void *second = run_plugin("./plugins_same_address-b.so", "hot_plugin_b");

    /* Address reuse is usual but not guaranteed, so it is kept out of standard output. */
    fprintf(stderr, "same address: %d\n", first == second);
    return 0;
}

#endif
