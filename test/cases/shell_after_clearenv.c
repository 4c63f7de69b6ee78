// A careful program clears its environment before it uses system, popen and posix_spawn.
// build:
// hot: hot_system hot_popen hot_spawn
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_system(void)
{
    BURN(0.08);
}

HOT void hot_popen(void)
{
    BURN(0.08);
}

HOT void hot_spawn(void)
{
    BURN(0.08);
}

static int be_child(const char *how)
{
    (strcmp(how, "system") == 0 ? hot_system : strcmp(how, "popen") == 0 ? hot_popen : hot_spawn)();
    for (char **entry = environ; *entry; entry++)
        printf("%s sees %s\n", how, *entry);
    return 3;
}

int main(int argc, char **argv)
{
    char line[512];
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;

    if (argc > 1)
        return be_child(argv[1]);
    setvbuf(stdout, NULL, _IONBF, 0);
    clearenv();
    setenv("KEPT", "it's here", 1);
    printf("system: %d\n", system("echo \"$0\" '$#' $#; ./shell_after_clearenv system"));
    setenv("LD_PRELOAD", "libm.so.6", 1);
    FILE *output = popen("./shell_after_clearenv popen", "r");
    while (fgets(line, sizeof line, output))
        fputs(line, stdout);
    printf("popen: %d\n", pclose(output));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addfchdir_np(&actions, open(".", O_RDONLY));
    printf("moved: %d\n", chdir("/"));
    posix_spawn(&child, argv[0], &actions, NULL, (char *[]){argv[0], "spawn", NULL}, NULL);
    waitpid(child, &status, 0);
    printf("spawn: %d\n", status);
    return 0;
}
