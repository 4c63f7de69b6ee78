// One thread calls exec while others compute and start further threads.
// build:
// hot: hot_new_image
// racy:
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

HOT void hot_new_image(void)
{
    BURN(0.08);
}

static void *brief(void *unused)
{
    return unused;
}
static void *starter(void *unused)
{
    for (pthread_t thread; pthread_create(&thread, NULL, brief, NULL) == 0;)
        pthread_join(thread, NULL);
    return unused;
}

static void *replacer(void *self)
{
    BURN(0.01);
    execl(self, self, "again", NULL);
    _exit(1);
}
int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc > 1) {
        hot_new_image();
        return puts("new image done") < 0;
    }
    pthread_create(&thread, NULL, starter, NULL);
    pthread_create(&thread, NULL, replacer, argv[0]);
    BURN(30);
    return 2;
}
