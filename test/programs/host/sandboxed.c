/* usage: sandboxed SANDBOX SCOPE [COMMAND...]
 * Computes, confines itself, computes again, and then prints "done" or runs the command.
 * SANDBOX: strict, tsc, allow-few, or deny=N to kill system call N, or refuse=N to make it fail.
 * SCOPE: prctl or seccomp, for the call that it uses; or all-threads, worker or child. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define RETURN(action) BPF_STMT(BPF_RET, action)
#define ON(number, action) BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1), RETURN(action)

static const char *sandbox, *scope;

HOT void hot_before(void)
{
    BURN(0.05);
}

/* Without a clock, which may be forbidden. */
HOT void *hot_after(void *unused)
{
    for (long i = 0; i < 100000000; i++)
        __asm__ volatile("");
    return unused;
}

static long confine(void)
{
    const char *number = strchr(sandbox, '=');
    struct sock_filter few[] = {LOAD_NUMBER, ON(SYS_write, SECCOMP_RET_ALLOW),
                                ON(SYS_exit, SECCOMP_RET_ALLOW), ON(SYS_exit_group, SECCOMP_RET_ALLOW),
                                RETURN(SECCOMP_RET_KILL_PROCESS)};
    struct sock_filter most[] = {LOAD_NUMBER,
                                 ON(number ? atoi(number + 1) : 0,
                                    sandbox[0] == 'r' ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS),
                                 RETURN(SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {number ? sizeof most / sizeof *most : sizeof few / sizeof *few,
                                number ? most : few};
    bool is_strict = strcmp(sandbox, "strict") == 0;

    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    /* As libseccomp asks what the kernel has. */
    syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL);
    if (strcmp(sandbox, "tsc") == 0)
        return prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    if (strcmp(scope, "prctl") == 0)
        return prctl(PR_SET_SECCOMP, is_strict ? SECCOMP_MODE_STRICT : SECCOMP_MODE_FILTER, &filter);
    return syscall(SYS_seccomp, is_strict ? SECCOMP_SET_MODE_STRICT : SECCOMP_SET_MODE_FILTER,
                   strcmp(scope, "all-threads") == 0 ? SECCOMP_FILTER_FLAG_TSYNC : 0,
                   is_strict ? NULL : &filter);
}

static void *spin(void *unused)
{
    for (;;)
        hot_after(unused);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *start_threads(void *unused)
{
    for (pthread_t thread; pthread_create(&thread, NULL, do_nothing, NULL) == 0;)
        pthread_join(thread, NULL);
    return unused;
}

/* Where it may, it also starts a thread and a child. */
static void *live_confined(void *command)
{
    pthread_t thread;

    if (confine() != 0)
        abort();
    hot_after(NULL);
    if (*(char **)command)
        execvp(*(char **)command, command);
    if (strchr(sandbox, '=') || strcmp(sandbox, "tsc") == 0) {
        if (pthread_create(&thread, NULL, hot_after, NULL) != 0 || pthread_join(thread, NULL) != 0)
            abort();
        if (fork() == 0)
            exit(hot_after(NULL) != NULL);
        int status = -1;
        if (wait(&status) < 0 || status)
            abort();
    }
    if (write(STDOUT_FILENO, "done\n", 5) != 5 || strcmp(sandbox, "strict") == 0 ||
        strcmp(scope, "worker") == 0)
        syscall(SYS_exit, 0);
    exit(0);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int status = -1;

    if (argc < 3)
        return 2;
    sandbox = argv[1];
    scope = argv[2];
    hot_before();
    for (int i = 0; i < 3 && strcmp(scope, "all-threads") == 0; i++)
        pthread_create(&thread, NULL, strchr(sandbox, '=') ? start_threads : spin, NULL);
    hot_before();
    if (strcmp(scope, "worker") == 0)
        return pthread_create(&thread, NULL, live_confined, argv + 3) || pthread_join(thread, NULL);
    if (strcmp(scope, "child") == 0 && fork() > 0) {
        wait(&status);
        hot_after(NULL);
        return status != 0;
    }
    live_confined(argv + 3);
}
