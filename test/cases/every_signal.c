// Supervisors catch, ignore, reset and block every signal that libc lets them.
// build:
// hot: hot_catching hot_ignoring hot_default hot_blocking
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "burn.h"

HOT void hot_catching(void)
{
    BURN(0.08);
}

HOT void hot_ignoring(void)
{
    BURN(0.08);
}

HOT void hot_default(void)
{
    BURN(0.08);
}

HOT void hot_blocking(void)
{
    BURN(0.08);
}

static volatile sig_atomic_t caught;

static void count(int number)
{
    caught += number > 0;
}
static void set_all(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    int accepted = 0;

    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    for (int number = 1; number < NSIG; number++)
        accepted += sigaction(number, &action, NULL) == 0;
    printf("accepted: %d\n", accepted);
}

int main(void)
{
    sigset_t set;

    set_all(count);
    hot_catching();
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        raise(number);
    printf("caught: %d\n", caught);
    set_all(SIG_IGN);
    hot_ignoring();
    set_all(SIG_DFL);
    hot_default();
    memset(&set, 0xff, sizeof set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    hot_blocking();
    printf("pending: %d\n", sigtimedwait(&set, NULL, &(struct timespec){0, 1000000}));
    return 0;
}
