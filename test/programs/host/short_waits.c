/* Makes many short waits, and prints how many were interrupted or cut short. Then it computes, after `close`
 * has closed every descriptor, `jump` has left a wait by longjmp, or `fork` has started a child that does the
 * same. */
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static jmp_buf escape;

static void jump_out(int number)
{
    longjmp(escape, number);
}

HOT void hot_last(void)
{
    BURN(0.2);
}

int main(int argc, char **argv)
{
    static char block[1 << 20];
    const char *way = argc > 1 ? argv[1] : "";
    const struct timespec moment = {0, 1000};
    int zeros = open("/dev/zero", O_RDONLY), disturbed = 0;
    sigset_t none;

    sigemptyset(&none);
    if (strcmp(way, "close") == 0)
        closefrom(zeros + 1);
    if (strcmp(way, "fork") == 0 && fork() > 0)
        return wait(NULL) < 0;
    for (int i = 0; i < 500; i++)
        disturbed += (nanosleep(&moment, NULL) != 0) + (ppoll(NULL, 0, &moment, &none) != 0) +
                     (read(zeros, block, sizeof block) != sizeof block);
    printf("%d\n", disturbed);
    if (strcmp(way, "jump") == 0 && !setjmp(escape)) {
        signal(SIGALRM, jump_out);
        ualarm(10000, 0);
        pause();
    }
    hot_last();
    return 0;
}
