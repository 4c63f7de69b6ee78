// A crash reporter forks with _Fork, which runs no fork handlers.
// build:
// hot: hot_parent hot_child
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_parent(void)
{
    BURN(0.08);
}

HOT void hot_child(void)
{
    BURN(0.08);
}

int main(void)
{
    int status;

    if (_Fork() == 0) {
        hot_child();
        _exit(3);
    }
    wait(&status);
    hot_parent();
    printf("child: %d\n", status);
    return 0;
}
