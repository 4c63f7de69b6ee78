// Threads of the C11 library return an int, by return and by thrd_exit.
// build:
// hot: hot_returns hot_exits
#include <stdio.h>
#include <threads.h>

#include "burn.h"

HOT void hot_returns(void)
{
    BURN(0.08);
}

HOT void hot_exits(void)
{
    BURN(0.08);
}

static int returns(void *value)
{
    hot_returns();
    return *(int *)value;
}
static int exits(void *value)
{
    hot_exits();
    thrd_exit(*(int *)value);
}
int main(void)
{
    thrd_t threads[2];
    int values[2] = {-5, 6}, result;

    thrd_create(&threads[0], returns, &values[0]);
    thrd_create(&threads[1], exits, &values[1]);
    for (int i = 0; i < 2; i++) {
        thrd_join(threads[i], &result);
        printf("%d\n", result);
    }
    return 0;
}
