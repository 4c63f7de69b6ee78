// Container runtimes and init programs go round libc, so as to reset and block its private signals too.
// build:
// hot: hot_ignoring hot_default hot_blocking
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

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

struct kernel_action {
    void (*handler)(int);
    uint64_t flags, restorer, mask;
};

static void set_all(void (*handler)(int))
{
    int kept = 0;

    for (int number = 1; number < NSIG; number++) {
        struct kernel_action action = {.handler = handler}, present = {0};
        kept += syscall(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask) == 0 &&
                syscall(SYS_rt_sigaction, number, NULL, &present, sizeof action.mask) == 0 &&
                present.handler == handler;
    }
    printf("kept: %d\n", kept);
}

int main(void)
{
    uint64_t all = UINT64_MAX;

    set_all(SIG_IGN);
    hot_ignoring();
    set_all(SIG_DFL);
    hot_default();
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    hot_blocking();
    return 0;
}
