// Daemons close every inherited descriptor at start-up and then open their own data files in the freed slots.
// build:
// hot: hot_before_close hot_after_close
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static const char record[] = "one precious record\n";

HOT void hot_before_close(void)
{
    BURN(0.25);
}
HOT void hot_after_close(void)
{
    BURN(0.25);
}

/* Both files stay open until the process ends. */
static int writer(char **paths)
{
    hot_before_close();
    closefrom(3);
    for (int i = 0; i < 2; i++) {
        int fd = open(paths[i], O_WRONLY);
        printf("file %d opened as fd %d\n", i, fd);
        dprintf(fd, "%s", record);
    }
    hot_after_close();
    return 0;
}

static int intact(const char *path)
{
    char text[256];
    int fd = open(path, O_RDONLY);
    ssize_t length = read(fd, text, sizeof text);
    close(fd);
    return length == sizeof record - 1 && memcmp(text, record, length) == 0;
}

/* The writer is a separate process so that the files can be checked after it has exited. */
int main(int argc, char **argv)
{
    char paths[2][32] = {"close_all_fds.XXXXXX", "close_all_fds.XXXXXX"};
    char *args[] = {argv[0], paths[0], paths[1], NULL};
    int status = -1;
    pid_t child;

    if (argc == 3)
        return writer(argv + 1);
    for (int i = 0; i < 2; i++)
        close(mkstemp(paths[i]));
    if (posix_spawn(&child, argv[0], NULL, NULL, args, environ) == 0)
        waitpid(child, &status, 0);
    printf("writer status: %d\n", status);
    for (int i = 0; i < 2; i++) {
        printf("file %d intact: %d\n", i, intact(paths[i]));
        unlink(paths[i]);
    }
    return 0;
}
