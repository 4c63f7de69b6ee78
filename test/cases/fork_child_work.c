// Pre-forking servers and process pools do their real work in a child that never calls exec.
// build:
// hot: hot_before_fork hot_child hot_parent
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_before_fork(void)
{
    BURN(0.2);
}
HOT void hot_child(void)
{
    BURN(0.25);
}
HOT void hot_parent(void)
{
    BURN(0.2);
}

int main(void)
{
    int status = -1;

    hot_before_fork();
    pid_t child = fork();
    if (child == 0) {
        hot_child();
        exit(7);
    }
    hot_parent();
    waitpid(child, &status, 0);
    printf("child exit code: %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    return 0;
}
