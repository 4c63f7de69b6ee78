// A program loads hundreds of libraries with thread-local variables while another thread allocates.
// build:
// hot: hot_after_loading
// plugin: yes
// racy:
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "burn.h"

#ifdef PLUGIN

static __thread int uses[64];

int use(void)
{
    return ++uses[3];
}
#else

HOT void hot_after_loading(void)
{
    BURN(0.08);
}

static atomic_bool is_done;

HOT void *hot_allocator(void *unused)
{
    while (!is_done || cpu_seconds() < 0.08)
        for (int i = 0; i < 10000; i++) {
            void *volatile block = malloc(2000 + i);
            free(block);
        }
    return unused;
}

static int load_copy(int number)
{
    char name[64];

    snprintf(name, sizeof name, "./copy%d.so", number);
    int from = open("many_tls_libraries.so", O_RDONLY), to = creat(name, 0755);
    sendfile(to, from, NULL, 1 << 20);
    close(from);
    close(to);
    return ((int (*)(void))dlsym(dlopen(name, RTLD_NOW), "use"))();
}

int main(void)
{
    pthread_t thread;
    int sum = 0;

    pthread_create(&thread, NULL, hot_allocator, NULL);
    for (int i = 0; i < 300; i++)
        sum += load_copy(i);
    is_done = 1;
    hot_after_loading();
    pthread_join(thread, NULL);
    printf("sum: %d\n", sum);
    return 0;
}

#endif
