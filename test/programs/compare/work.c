/* usage: work STEADY GUILTY [thread]. Burns that many CPU seconds in two functions. The macros make the
 * builds that diff has to match. */
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

#ifdef INLINE_GUILTY
#define GUILTY static inline __attribute__((always_inline))
#else
#define GUILTY HOT
#endif

#ifdef SHIFTED
HOT void unused(double seconds)
{
    BURN(seconds);
}
#endif

HOT void steady(double seconds)
{
    BURN(seconds); /* steady's line */
}

GUILTY void guilty(double seconds)
{
    BURN(seconds); /* guilty's line */
}

HOT void steady_caller(double steady_s, double guilty_s)
{
    steady(steady_s);
    guilty(guilty_s); /* the call of guilty */
    __asm__ volatile("");
}

static void *idle(void *unused_argument)
{
    return unused_argument;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc < 3)
        return 2;
    if (argc > 3 && pthread_create(&thread, NULL, idle, NULL) == 0)
        pthread_join(thread, NULL);
    steady_caller(strtod(argv[1], NULL), strtod(argv[2], NULL));
    return 0;
}
