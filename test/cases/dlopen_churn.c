// A plugin host loads and unloads modules in one thread while another lists the loaded objects with
// dl_iterate_phdr.
// build: -pthread -ldl
// hot: hot_loader hot_lister
// racy:
// plugin: yes
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>

#define BURN_STEP 200000
#include "burn.h"

#ifdef PLUGIN

int plugin_answer(void)
{
    return 42;
}

#else

enum { ROUNDS = 500, LOADS_PER_ROUND = 3, LISTS_PER_ROUND = 1000 };

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(int *)count += info->dlpi_phnum > 0;
    return 0;
}

HOT void *hot_lister(void *empty_lists)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LISTS_PER_ROUND; i++) {
            int count = 0;
            dl_iterate_phdr(count_object, &count);
            *(int *)empty_lists += count == 0;
        }
        BURN(0.0004);
    }
    return NULL;
}

HOT int hot_loader(void)
{
    int correct = 0;

    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LOADS_PER_ROUND; i++) {
            void *plugin = dlopen("./dlopen_churn.so", RTLD_NOW);
            if (!plugin)
                return -1;
            int (*answer)(void) = (int (*)(void))dlsym(plugin, "plugin_answer");
            correct += answer() == 42;
            dlclose(plugin);
        }
        BURN(0.0004);
    }
    return correct;
}

int main(void)
{
    pthread_t lister;
    int empty_lists = 0;

    pthread_create(&lister, NULL, hot_lister, &empty_lists);
    int correct = hot_loader();
    pthread_join(lister, NULL);
    printf("correct answers: %d, empty lists: %d\n", correct, empty_lists);
    return 0;
}

#endif
