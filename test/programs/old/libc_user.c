/* Uses what differs between glibcs: functions that came later or have several versions, and what a second
 * libpthread would take over. With -DPLUGIN, a library whose variable must be set in threads that exist. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#ifdef PLUGIN

static __thread __attribute__((tls_model("initial-exec"))) volatile int answer = 42;

int plugin_answer(void)
{
    return answer;
}

#else

static sem_t is_loaded;
static int (*ask)(void);

static void *ask_later(void *unused)
{
    sem_wait(&is_loaded);
    printf("answer: %d\n", ask());
    return unused;
}

HOT void hot_after(void)
{
    BURN(0.15);
}

int main(int argc, char **argv)
{
    const char *const recent[] = {"close_range", "closefrom",    "_Fork",
                                  "execveat",    "epoll_pwait2", "sem_clockwait"};
    timer_t timer = (timer_t)-1L;
    pthread_t thread;
    pid_t child;

    for (size_t i = 0; i < sizeof recent / sizeof *recent; i++)
        printf("%s: %d\n", recent[i], dlsym(RTLD_DEFAULT, recent[i]) != NULL);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer);
    printf("timer: %d\n", timer_delete(timer));
    /* The first version would hand a file without #! to the shell. */
    printf("spawn: %d\n", posix_spawn(&child, argv[argc - 1], NULL, NULL, argv, environ));

    sem_init(&is_loaded, 0, 0);
    pthread_create(&thread, NULL, ask_later, NULL);
    ask = (int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "plugin_answer");
    printf("setuid: %d\n", setuid(getuid()));
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    sem_post(&is_loaded);
    pthread_join(thread, NULL);
    hot_after();
    return 0;
}

#endif
