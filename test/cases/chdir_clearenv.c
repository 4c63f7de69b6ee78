// A job runner clears its environment and moves into a scratch directory that it removes before exiting.
// build:
// hot: hot_before_move hot_after_move
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_before_move(void)
{
    BURN(0.25);
}
HOT void hot_after_move(void)
{
    BURN(0.25);
}

int main(void)
{
    char name[] = "chdir_clearenv.XXXXXX";

    hot_before_move();
    char *scratch = mkdtemp(name) ? realpath(name, NULL) : NULL;
    if (!scratch || chdir(scratch) != 0)
        return 1;
    clearenv();
    hot_after_move();
    printf("environment is empty: %d\n", !environ || !environ[0]);
    printf("scratch directory was empty: %d\n", rmdir(scratch) == 0);
    free(scratch);
    return 0;
}
