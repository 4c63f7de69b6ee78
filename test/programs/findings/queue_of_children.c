/* Runs many short programs, one after the other. Prints the share of the time that all were ready to run in
 * which they did, by the kernel's figures for each whole process. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static double running_ns, queued_ns;

static void add_process(pid_t pid)
{
    char path[64], line[128] = "", *rest;

    snprintf(path, sizeof path, "/proc/%d/schedstat", pid);
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, sizeof line, file))
        exit(1);
    running_ns += strtod(line, &rest);
    queued_ns += strtod(rest, NULL);
    fclose(file);
}

int main(void)
{
    for (int i = 0; i < 150; i++) {
        siginfo_t end;
        pid_t child;
        if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ) != 0)
            return 1;
        waitid(P_PID, child, &end, WEXITED | WNOWAIT);
        add_process(child);
        waitpid(child, NULL, 0);
    }
    add_process(getpid());
    printf("%f\n", 100 * running_ns / (running_ns + queued_ns));
    return 0;
}
