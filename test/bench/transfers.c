/* Prints what hotbin adds to a call on a file, in nanoseconds. Batches through the wrapper and straight into
 * libc take turns, and the quickest of each counts. */
#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

enum { BATCH = 2000, ROUNDS = 150 };

typedef ssize_t transfer(int, void *, size_t, off_t);

static double batch_ns(transfer *function, int file)
{
    char bytes[64] = {0};
    double began_s = clock_seconds(CLOCK_MONOTONIC);

    for (int i = 0; i < BATCH; i++)
        function(file, bytes, sizeof bytes, 0);
    return (clock_seconds(CLOCK_MONOTONIC) - began_s) * 1e9 / BATCH;
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    transfer *wrapped = dlsym(RTLD_DEFAULT, words[1]),
             *plain = dlsym(dlopen("libc.so.6", RTLD_LAZY), words[1]);
    int file = open("/dev/zero", O_RDWR);
    double wrapped_ns = INFINITY, plain_ns = INFINITY;

    for (int round = 0; round < ROUNDS; round++) {
        wrapped_ns = fmin(wrapped_ns, batch_ns(wrapped, file));
        plain_ns = fmin(plain_ns, batch_ns(plain, file));
    }
    printf("%.1f\n", wrapped_ns - plain_ns);
    return 0;
}
