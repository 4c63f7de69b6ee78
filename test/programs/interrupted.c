/* Has signals and stops wake calls thousands of times, and counts the calls that end otherwise than POSIX
 * says. A poll of many descriptors is long in the kernel, so that the kernel's tick often falls into it. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

enum { MANY = 900 };

static volatile sig_atomic_t handled, restarted;
static struct pollfd silent[MANY];

static void count(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)signal, (void)context;
    handled++;
#ifdef __x86_64__
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    /* The kernel has put the read back before its instruction. Between reads, getppid changes CX. */
    restarted += registers[REG_RCX] == registers[REG_RIP] + 2 && registers[REG_RDX] == 77;
#endif
}

#define REPEAT_FOR(seconds) \
    for (double end_ = clock_seconds(CLOCK_MONOTONIC) + (seconds); clock_seconds(CLOCK_MONOTONIC) < end_;)

int main(void)
{
    int ends[2], unhandled = 0, cut_short = 0;
    sigset_t alarm_only, none;
    char room[77];

    if (pipe(ends) != 0)
        return 1;
    for (int i = 0; i < MANY; i++)
        silent[i] = (struct pollfd){ends[0], POLLIN};
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 60}, {0, 60}}, NULL);
    REPEAT_FOR(0.5)
    if (getppid() < 0 || read(ends[0], room, sizeof room) >= 0)
        return 1;

    sigemptyset(&none);
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    REPEAT_FOR(0.3)
    {
        int before = handled;
        ppoll(silent, MANY, NULL, &none);
        unhandled += handled == before;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        REPEAT_FOR(0.4)
        {
            kill(parent, SIGSTOP);
            usleep(20);
            kill(parent, SIGCONT);
            usleep(20);
        }
        _exit(0);
    }
    REPEAT_FOR(0.4) cut_short += poll(silent, MANY, 5) != 0;
    waitpid(child, NULL, 0);
    printf("%d restarted, %d without their handler, %d cut short\n", restarted, unhandled, cut_short);
    return 0;
}
