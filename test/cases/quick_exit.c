// A program leaves through quick_exit, whose handlers still have work to do.
// build:
// hot: hot_work hot_handler
// status: 7
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

HOT void hot_work(void)
{
    BURN(0.08);
}

HOT void hot_handler(void)
{
    BURN(0.08);
}

int main(void)
{
    at_quick_exit(hot_handler);
    hot_work();
    printf("never flushed");
    quick_exit(7);
}
