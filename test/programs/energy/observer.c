/* Prints all that a poller could change in a program, then ends by pthread_exit. With "reaper" it first
 * becomes one that adopts orphans, and runs itself again with the environment that follows. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;

    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

int main(int argc, char **argv)
{
    sigset_t blocked;

    if (argc > 1 && strcmp(argv[1], "reaper") == 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        execve(argv[0], (char *[]){argv[0], NULL}, argv + 2);
        return 1;
    }
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("threads %d, descriptors %d, signals open %d\n", count_entries("/proc/self/task") - 2,
           count_entries("/proc/self/fd") - 3, sigisemptyset(&blocked));
    fflush(stdout);
    if (fork() == 0) {
        printf("the child's descriptors %d\n", count_entries("/proc/self/fd") - 3);
        exit(0);
    }
    int children = 0;
    while (wait(NULL) > 0)
        children++;
    printf("children %d, then %s\n", children, strerror(errno));
    usleep(20000);
    pthread_exit(NULL);
}
