/* Prints all that a library could have changed in its process, and then works for a while. With -DLSB it
 * first sets some of that up, and then starts liblsb. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.05);
}

static void *open_library(void *name)
{
    return dlopen(name, RTLD_NOW | RTLD_GLOBAL);
}

static void print_signals(void)
{
    struct sigaction action;
    sigset_t mask;
    stack_t stack;

    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        sigaction(number, NULL, &action);
        printf("%d:%c%d ", number,
               action.sa_handler == SIG_DFL   ? 'd'
               : action.sa_handler == SIG_IGN ? 'i'
               : action.sa_handler == _exit   ? 'h'
                                              : '?',
               sigismember(&mask, number));
    }
    sigaltstack(NULL, &stack);
    printf("\nsignal stack %zu, alarm %u\n", stack.ss_size, alarm(0));
}

#ifdef LSB
#include "liblsb.h"

/* The loader's lock is held here, and must stay so. */
__attribute__((constructor)) static void measure(void)
{
    static char stack[1 << 17];

    signal(SIGSEGV, _exit);
    signal(SIGABRT, SIG_IGN);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    LSB_Init("test", 0);
    hot_work();
    LSB_Rec(1);
    LSB_Finalize();
}
#endif

int main(int argc, char **argv)
{
    struct stat threads;
    cpu_set_t cpus;
    pthread_t thread;
    pthread_key_t key;
    void *library;

    if (argc > 1 && !open_library(argv[1]))
        return 1;
    print_signals();
    for (int fd = 0; fd < 100; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d\n", fd);
    stat("/proc/self/task", &threads);
    sched_getaffinity(0, sizeof cpus, &cpus);
    pthread_key_create(&key, NULL);
    printf("%d threads, %d CPUs, children %d, key's value %p, input %c, in %s\n", (int)threads.st_nlink - 2,
           CPU_COUNT(&cpus), wait(NULL) >= 0, pthread_getspecific(key), getchar(),
           getcwd((char[999]){0}, 999));
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "HOTBIN_", 7) != 0 && strncmp(*entry, "LD_PRELOAD=", 11) != 0)
            puts(*entry);
    /* This waits for ever if the first thread has kept the loader's lock. */
    pthread_create(&thread, NULL, open_library, "libm.so.6");
    pthread_join(thread, &library);
    hot_work();
    return !library;
}
