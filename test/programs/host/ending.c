/* Computes for 0.1 s, then ends in the way named. With a second argument a child does so, and its number is
 * printed. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.1);
}
static void *exit_later(void *unused)
{
    (void)unused;
    usleep(10000);
    exit(9);
}
static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}
static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}
static int end(const char *way)
{
    pthread_t thread;

#define IS(name) (strcmp(way, name) == 0)
    hot_work();
    pthread_create(&thread, NULL, IS("exit_in_thread") ? exit_later : wait_for_ever, NULL);
    if (IS("exit_in_thread"))
        pause();
    if (IS("pthread_exit")) {
        pthread_cancel(thread);
        pthread_exit(NULL);
    }
    if (IS("_exit"))
        _exit(4);
    if (IS("quick_exit"))
        quick_exit(5);
    if (IS("daemon"))
        return daemon(1, 1) ? 1 : 6;
    if (IS("abort_then_kill"))
        signal(SIGABRT, die);
    if (IS("abort") || IS("abort_then_kill"))
        abort();
    if (IS("crash"))
        *(volatile int *)NULL = 1;
    if (IS("term") || IS("kill"))
        raise(IS("term") ? SIGTERM : SIGKILL);
    if (IS("exec"))
        execlp("true", "true", NULL);
    assert(!IS("assert"));
    return 3;
}

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    pid_t child = argc > 2 ? fork() : 0;
    if (child == 0)
        return end(argv[1]);
    waitpid(child, NULL, 0);
    printf("%d\n", child);
    return 0;
}
