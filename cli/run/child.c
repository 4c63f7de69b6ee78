#include "cli/run/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "common/clock.h"

void exec_program(const char *path, char **command)
{
    /* With a slash in the path there is no search, but a file without #! still goes to the shell. */
    execvp(path, command);
    failure_status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    fail("cannot run %s: %s.", path,
         errno == ENOENT ? "its interpreter (the #! line, or the ELF loader) is missing" : strerror(errno));
}

uint64_t usage_cpu_ns(const struct rusage *usage)
{
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_S +
           (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

/* The terminal signals the whole foreground group, so the program has those already; and a signal
 * that it sends to its own group must not come back. */
static bool needs_forwarding(const siginfo_t *signal, pid_t child)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_code <= 0 && signal->si_pid != child;
}

static int wait_and_forward(pid_t child, const sigset_t *watched, struct rusage *usage)
{
    for (int status;;) {
        siginfo_t signal;
        if (sigwaitinfo(watched, &signal) < 0)
            continue;
        if (signal.si_signo == SIGCHLD && wait4(child, &status, WNOHANG, usage) == child)
            return status;
        if (needs_forwarding(&signal, child) && signal.si_code == SI_QUEUE)
            sigqueue(child, signal.si_signo, signal.si_value);
        else if (needs_forwarding(&signal, child))
            kill(child, signal.si_signo);
    }
}

void run_child(const char *path, char **command, struct run_info *run)
{
    struct sigaction inherited_child_action;
    sigset_t watched, inherited_mask;
    struct rusage usage;
    pid_t parent = getpid();
    uint64_t started_ns = now_ns(CLOCK_MONOTONIC);

    /* Job control stops us together with the program, as a shell expects. */
    sigfillset(&watched);
    sigdelset(&watched, SIGTSTP);
    sigdelset(&watched, SIGTTIN);
    sigdelset(&watched, SIGTTOU);
    sigprocmask(SIG_BLOCK, &watched, &inherited_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_child_action);
    pid_t child = fork_or_fail();
    if (child == 0) {
        /* SIGKILL cannot be forwarded, and whoever sends it means the program. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
            raise(SIGKILL);
        sigaction(SIGCHLD, &inherited_child_action, NULL);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        exec_program(path, command);
    }
    run->pid = child;
    /* A pipe's other end must see it close when the program closes it. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    int status = wait_and_forward(child, &watched, &usage);
    run->ending = WIFSIGNALED(status) ? ENDING_SIGNAL : ENDING_EXIT;
    run->ending_code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    run->wall_ns = now_ns(CLOCK_MONOTONIC) - started_ns;
    run->end_unix_ns = now_ns(CLOCK_REALTIME);
    run->cpu_ns = usage_cpu_ns(&usage);
    /* What is pending was meant for the program. A closed pipe or a full quota must not change our status. */
    while (sigtimedwait(&watched, NULL, &(struct timespec){0, 0}) > 0)
        continue;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void end_as(const struct run_info *run)
{
    int code = (int)run->ending_code;
    sigset_t only;

    if (run->ending == ENDING_SIGNAL) {
        /* Any core file is the program's, and ours would replace it. */
        prctl(PR_SET_DUMPABLE, 0);
        signal(code, SIG_DFL);
        sigemptyset(&only);
        sigaddset(&only, code);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        kill(getpid(), code);
        code += 128;
    }
    _exit(code);
}
