/* Known call stacks and known kinds of time; the argument picks one. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

/* Keeps a call from becoming a jump. */
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

HOT void leaf(double seconds)
{
    BURN(seconds);
}

HOT void left(void)
{
    leaf(0.3);
    AFTER_CALL();
}

HOT void right(void)
{
    leaf(0.1);
    AFTER_CALL();
}

HOT void branches(void)
{
    left();
    right();
    AFTER_CALL();
}

HOT void descend(int depth)
{
    BURN(0.04);
    if (depth > 1)
        descend(depth - 1);
    AFTER_CALL();
}

HOT void recursion(void)
{
    descend(10);
    AFTER_CALL();
}

static inline __attribute__((always_inline)) void inlined_inner(void)
{
    BURN(0.3);
}

static inline __attribute__((always_inline)) void inlined_outer(void)
{
    inlined_inner();
}

HOT void inlining(void)
{
    inlined_outer();
}

/* Alignment together with alloca makes the compiler keep the caller's SP in memory. */
HOT void realigned(size_t bytes)
{
    _Alignas(256) volatile char aligned[256];
    volatile char *variable = __builtin_alloca(bytes);

    aligned[0] = variable[0] = 1;
    leaf(0.15);
    variable[0] = aligned[0];
}

HOT void in_handler(int number)
{
    realigned(number);
    AFTER_CALL();
}

HOT void odd_frames(void)
{
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    AFTER_CALL();
}

HOT void kernel(void)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);

    for (double end = cpu_seconds() + 0.4; cpu_seconds() < end && read(zeros, buffer, sizeof buffer) > 0;)
        continue;
    leaf(0.4);
    AFTER_CALL();
}

HOT void vdso(void)
{
    for (double end = cpu_seconds() + 0.3; cpu_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            clock_seconds(CLOCK_MONOTONIC);
}

static inline __attribute__((always_inline)) void touch(size_t pages)
{
    volatile char *memory =
        mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)memory, pages * 4096, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * 4096] = 1;
    munmap((void *)memory, pages * 4096);
}

HOT void touch_70000(void)
{
    touch(70000);
}

HOT void touch_5000(void)
{
    touch(5000);
}

HOT void faults(void)
{
    touch_70000();
    touch_5000();
    AFTER_CALL();
}

HOT void late_library(void)
{
    double (*cosine)(double) = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "cos");

    for (double end = cpu_seconds() + 0.3; cpu_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            cosine(i);
}

HOT void *sleeper(void *unused)
{
    usleep(600000);
    return unused;
}

HOT void sleeping(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, sleeper, NULL);
    pthread_join(thread, NULL);
    AFTER_CALL();
}

int main(int argc, char **argv)
{
#define SHAPE(name) \
    { \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {SHAPE(branches), SHAPE(recursion), SHAPE(inlining),     SHAPE(odd_frames), SHAPE(kernel),
                  SHAPE(vdso),     SHAPE(faults),    SHAPE(late_library), SHAPE(sleeping)};

    for (size_t i = 0; argc > 1 && i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(argv[1], shapes[i].name) == 0)
            shapes[i].run();
    return 0;
}
