// Launchers and servers that upgrade in place do some work and then execute their own binary again.
// build:
// hot: hot_first_image hot_second_image
// status: 5
// racy:
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_first_image(void)
{
    BURN(0.25);
}
HOT void hot_second_image(void)
{
    BURN(0.25);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        hot_second_image();
        puts("second image done");
        return 5;
    }
    hot_first_image();
    puts("first image done");
    fflush(stdout);
    execve("/proc/self/exe", (char *[]){argv[0], "again", NULL}, environ);
    puts("exec failed");
    return 1;
}
