/* Prints its process id, then the number and value of each signal that it gets, until stdin ends. `own-group`
 * first leaves its process group, `stoppable` leaves SIGTSTP alone, and `to-parent` and `to-group` send
 * SIGUSR1. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void on_signal(int number, siginfo_t *signal, void *context)
{
    (void)context;
    dprintf(STDOUT_FILENO, "%d %d\n", number, signal->si_code == SI_QUEUE ? signal->si_value.sival_int : 0);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};

    sigfillset(&action.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGTSTP || strcmp(way, "stoppable") != 0)
            sigaction(number, &action, NULL);
    if (strcmp(way, "own-group") == 0)
        setpgid(0, 0);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    if (strncmp(way, "to-", 3) == 0)
        kill(strcmp(way, "to-parent") == 0 ? getppid() : 0, SIGUSR1);
    while (read(STDIN_FILENO, &(char){0}, 1) > 0)
        continue;
    return 0;
}
