// A program passes through every exec call in turn. Each image sees exactly the environment that it was
// given.
// build:
// hot: hot_last_image
// racy:
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_last_image(void)
{
    BURN(0.08);
}

int main(int argc, char **argv)
{
    int step = argc > 1 ? atoi(argv[1]) : 0;
    char next[16], *self = argv[0], *arguments[] = {self, next, NULL};
    char *empty[] = {NULL}, *fresh[] = {"A=1", "B=two words", "LD_PRELOAD=libm.so.6", NULL};

    printf("image %d:", step);
    for (char **entry = environ; step && entry && *entry; entry++)
        printf(" [%s]", *entry);
    puts("");
    fflush(stdout);
    BURN(0.002);
    snprintf(next, sizeof next, "%d", step + 1);
    switch (step) {
    case 0:
        return execve(self, arguments, fresh);
    case 1:
        return execv(self, arguments);
    case 2:
        return execle(self, self, next, NULL, empty);
    case 3:
        setenv("C", "3", 1);
        return execl(self, self, next, NULL);
    case 4:
        clearenv();
        return execvp(self, arguments);
    case 5:
        return execvpe(self, arguments, fresh);
    case 6:
        setenv("PATH", "/nonexistent:.", 1);
        return execlp(basename(self), self, next, NULL);
    case 7:
        return fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, empty);
    case 8:
        return execveat(open(".", O_PATH | O_CLOEXEC), self, arguments, fresh, 0);
    case 9:
        return (int)syscall(SYS_execve, self, arguments, empty);
    }
    hot_last_image();
    return 0;
}
