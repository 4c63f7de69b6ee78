// Large programs build tables in constructors before main and flush state in atexit handlers and destructors
// after it.
// build:
// hot: hot_constructor hot_atexit hot_destructor
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

__attribute__((constructor)) HOT void hot_constructor(void)
{
    BURN(0.22);
    puts("constructor");
}

HOT void hot_atexit(void)
{
    BURN(0.22);
    puts("atexit handler");
}

__attribute__((destructor)) HOT void hot_destructor(void)
{
    BURN(0.22);
    puts("destructor");
}

int main(void)
{
    atexit(hot_atexit);
    puts("main");
    return 0;
}
