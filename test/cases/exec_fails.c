// A launcher tries programs that cannot run, reads errno, and carries on.
// build:
// hot: hot_after_failures
// racy:
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_after_failures(void)
{
    BURN(0.08);
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"./missing", "/", "/dev/null", "./not_a_program", "/dev/null/x", ""};

    (void)argc;
    close(open("not_a_program", O_CREAT | O_WRONLY, 0755));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        execv(names[i], argv);
        printf("%s: %d\n", names[i], errno);
    }
    execvp("no-such-program-anywhere", argv);
    printf("in PATH: %d\n", errno);
    fexecve(99, argv, environ);
    printf("by descriptor: %d\n", errno);
    hot_after_failures();
    return 0;
}
