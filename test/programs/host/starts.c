/* usage: starts WAY ROOT PROGRAM
 * Changes its root unless that is "-", and starts the program by exec, spawn, spawn-there, system or popen.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void spawn_in_its_folder(char **command)
{
    posix_spawn_file_actions_t actions;
    char *name = strrchr(*command, '/');

    *name = '\0';
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, *command);
    posix_spawn(&(pid_t){0}, name + 1, &actions, NULL, command, environ);
}

int main(int argc, char **argv)
{
    int status = -1;
    pid_t child;

    if (argc < 4 || (strcmp(argv[2], "-") != 0 && (chroot(argv[2]) != 0 || chdir("/") != 0)))
        return 99;
    if (strcmp(argv[1], "system") == 0)
        status = system(argv[3]);
    else if (strcmp(argv[1], "popen") == 0)
        status = pclose(popen(argv[3], "w"));
    else if (strcmp(argv[1], "spawn-there") == 0)
        spawn_in_its_folder(argv + 3);
    else if (strcmp(argv[1], "spawn") == 0)
        posix_spawn(&child, argv[3], NULL, NULL, argv + 3, environ);
    else if (fork() == 0)
        execv(argv[3], argv + 3);
    wait(&status);
    return status != 0;
}
