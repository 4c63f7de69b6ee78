// Build tools start helper commands through vfork, posix_spawn, system() and popen().
// build:
// hot: hot_before_helpers hot_after_helpers
// racy:
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_before_helpers(void)
{
    BURN(0.25);
}
HOT void hot_after_helpers(void)
{
    BURN(0.25);
}

static int exit_code(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int wait_for(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child ? exit_code(status) : -1;
}

static int run_with_vfork(const char *shell)
{
    pid_t child = vfork();
    if (child == 0) {
        execl(shell, "sh", "-c", "exit 11", (char *)NULL);
        _exit(127);
    }
    return wait_for(child);
}

int main(void)
{
    char *args[] = {"sh", "-c", "exit 12", NULL};
    char line[64] = "";
    pid_t child;

    hot_before_helpers();
    printf("vfork: %d\n", run_with_vfork("/bin/sh"));
    printf("vfork of a missing program: %d\n", run_with_vfork("./spawn_helpers.missing"));
    if (posix_spawn(&child, "/bin/sh", NULL, NULL, args, environ) == 0)
        printf("posix_spawn: %d\n", wait_for(child));
    printf("system: %d\n", exit_code(system("exit 13")));

    FILE *helper = popen("echo hello; exit 14", "r");
    while (fgets(line, sizeof line, helper))
        printf("popen output: %s", line);
    printf("popen: %d\n", exit_code(pclose(helper)));
    hot_after_helpers();
    return 0;
}
