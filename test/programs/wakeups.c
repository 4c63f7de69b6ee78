/* Waits over and over, and prints how many of the waits ended otherwise than they must. */
#include <errno.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile long handled;

static void count(int number)
{
    handled += number > 0;
}

static int goes_on(void)
{
    return clock() < CLOCKS_PER_SEC / 2;
}

/* One signal ends one wait. If that wait is made again, the alarm kills the program. */
static long suspend(int flags)
{
    sigset_t waking, none;
    long wrong = 0;

    sigemptyset(&none);
    sigemptyset(&waking);
    sigaddset(&waking, SIGPROF);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count, .sa_flags = flags}, NULL);
    sigprocmask(SIG_BLOCK, &waking, NULL);
    while (goes_on() && !wrong) {
        alarm(2);
        for (int i = 0; i < 1000 && !wrong; i++) {
            long before = handled;
            kill(getpid(), SIGPROF);
            sigsuspend(&none);
            wrong += handled != before + 1;
        }
    }
    return wrong;
}

#if defined(__x86_64__) && defined(IORING_ENTER_EXT_ARG)
/* As liburing does, this goes round libc. */
static long ring(void)
{
    long wrong = 0, ring = syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){0});
    struct timespec timeout = {0, 60000};
    struct io_uring_getevents_arg argument = {.ts = (long)&timeout};

    while (ring >= 0 && goes_on()) {
        register long r10 __asm__("r10") = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                          r8 __asm__("r8") = (long)&argument, r9 __asm__("r9") = sizeof argument;
        long result = SYS_io_uring_enter;
        __asm__ volatile("syscall"
                         : "+a"(result)
                         : "D"(ring), "S"(0), "d"(1), "r"(r10), "r"(r8), "r"(r9)
                         : "rcx", "r11", "memory");
        wrong += result == -EINTR;
    }
    return wrong;
}
#else
#define ring() 0L
#endif

int main(int argc, char **argv)
{
    printf("%ld\n", argc < 2 ? suspend(0) : strcmp(argv[1], "ring") ? suspend(SA_ONSTACK) : ring());
}
