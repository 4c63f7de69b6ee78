/* Threads that each sleep once, for less than a millisecond. */
#include <pthread.h>
#include <unistd.h>

static void *sleep_briefly(void *unused)
{
    usleep(300);
    return unused;
}

int main(void)
{
    for (int i = 0; i < 500; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, sleep_briefly, NULL) || pthread_join(thread, NULL))
            return 1;
    }
    return 0;
}
