/* Takes its arguments as steps, in order. The steps `first` and `second` compute for 0.15 s each. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_first(void)
{
    BURN(0.15);
}
HOT void hot_second(void)
{
    BURN(0.15);
}
static void announce(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
}
static void await_signal(void)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    announce();
    printf("%d\n", sigwaitinfo(&all, NULL));
}

/* The child takes the next steps, up to `end`; the parent waits, and goes on from there. */
static char **split(char **step)
{
    if (fork() == 0)
        return step;
    wait(NULL);
    while (strcmp(*step, "end") != 0)
        step++;
    return step;
}

int main(int argc, char **argv)
{
    (void)argc;
    for (char **step = argv + 1; *step; step++) {
#define IS(name) (strcmp(*step, name) == 0)
        if (IS("first"))
            hot_first();
        else if (IS("second"))
            hot_second();
        else if (IS("pid"))
            announce();
        else if (IS("signal"))
            await_signal();
        else if (IS("stdin"))
            getchar();
        else if (IS("fork"))
            step = split(step);
        else if (IS("end"))
            return 0;
        else if (IS("kill"))
            raise(SIGKILL);
        else if (IS("nobody"))
            printf("setuid: %d\n", setuid(65534));
        else if (IS("close"))
            close(atoi(*++step));
        else if (IS("shell"))
            printf("shell: %d\n", system(*++step));
        else if (IS("exec"))
            return execv(step[1], step + 1);
        else
            return 99;
        fflush(stdout);
    }
    return 0;
}
