/* Wakes every 100 ms and does nothing: what no poller can go below. */
#include <unistd.h>

int main(void)
{
    for (;;)
        usleep(100000);
}
