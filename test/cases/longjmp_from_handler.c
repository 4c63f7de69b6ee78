// An interpreter's time limit jumps out of a signal handler, hundreds of times, from code and from waits.
// build:
// hot: hot_after_jumps
// racy:
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_after_jumps(void)
{
    BURN(0.08);
}

static jmp_buf escape;

static void jump(int number)
{
    longjmp(escape, number);
}
int main(void)
{
    static int jumps;
    struct sigaction action = {.sa_handler = jump};
    sigset_t alarm_only;

    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    setjmp(escape);
    if (++jumps < 200) {
        sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
        if (jumps % 2)
            sleep(30);
        BURN(30);
    }
    hot_after_jumps();
    printf("jumps: %d\n", jumps);
    return 0;
}
