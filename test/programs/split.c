/* Burns 60, 30 and 10% of the given CPU seconds in three threads. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

static double seconds = 1;

HOT void *burn_60(void *unused)
{
    BURN(0.6 * seconds); /* line of 60 */
    return unused;
}

HOT void *burn_30(void *unused)
{
    BURN(0.3 * seconds); /* line of 30 */
    return unused;
}

HOT void *burn_10(void *unused)
{
    BURN(0.1 * seconds); /* line of 10 */
    return unused;
}

int main(int argc, char **argv)
{
    void *(*routines[])(void *) = {burn_60, burn_30, burn_10};
    pthread_t threads[3];

    seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, routines[i], NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    puts("done");
    return 0;
}
