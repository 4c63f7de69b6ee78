// Recursive parsers and graph searches do their work tens of thousands of frames down the stack.
// build:
// hot: hot_leaf
#include <stdio.h>

#include "burn.h"

HOT void hot_leaf(void)
{
    BURN(0.25);
}

__attribute__((noinline)) static long descend(int depth)
{
    volatile int kept = depth; /* Read after the call, so every level keeps its frame. */

    if (depth == 0) {
        hot_leaf();
        return 0;
    }
    long below = descend(depth - 1);
    return below + kept;
}

int main(void)
{
    printf("sum of depths: %ld\n", descend(20000));
    return 0;
}
