/* Regions with known durations, and mistakes in their use. The first argument picks one. It prints what its
 * own clock saw, since a busy machine stretches any planted time. */
#include <hotbin.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define BURN_STEP 2000
#include "burn.h"

#define BURNER(name) \
    HOT void name(double seconds) \
    { \
        BURN(seconds); \
    }
BURNER(in_setup)
BURNER(in_step)
BURNER(in_kernel)
BURNER(outside)

static double now_s(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

static void timed(const char *name, void (*burn)(double), double seconds)
{
    hotbin_region_begin(name);
    double start_s = now_s();
    burn(seconds);
    double time_s = now_s() - start_s;
    hotbin_region_end(name);
    printf("%s %.9f\n", name, time_s);
}

static void step(double seconds)
{
    in_step(seconds);
    timed("kernel", in_kernel, 2 * seconds);
}

static void nested(void)
{
    double start_s = now_s();

    for (int i = 0; i < 41; i++)
        timed("step", step, i % 10 == 9 ? 0.006 : 0.002);
    outside(0.1);
    printf("all %.9f\n", now_s() - start_s);
}

static void paused(void)
{
    hotbin_region_begin("whole");
    hotbin_pause();
    hotbin_pause();
    timed("setup", in_setup, 0.15);
    hotbin_resume();
    timed("step", in_step, 0.15);
    hotbin_region_end("whole");
}

static void many(void)
{
    for (long i = 0; i < 10000000; i++) {
        hotbin_region_begin("tiny");
        hotbin_region_end("tiny");
    }
    /* 1 to 100,000 us, in no order. */
    for (long i = 0; i < 100000; i++)
        hotbin_region_add("known", (double)(i * 7919 % 100000 + 1) * 1e-6);
}

static void recurse(int depth)
{
    hotbin_region_begin("recursive");
    if (depth > 1)
        recurse(depth - 1);
    else
        in_step(0.02);
    hotbin_region_end("recursive");
}

static void *leave_open(void *unused)
{
    hotbin_region_end("main only");
    hotbin_region_begin("left by thread");
    hotbin_region_begin("left by thread");
    in_step(0.01);
    return unused;
}

static void mistakes(void)
{
    pthread_t thread;

    hotbin_region_end("never begun");
    hotbin_region_begin("a");
    hotbin_region_begin("b");
    hotbin_region_end("a");
    hotbin_region_end("b");
    hotbin_region_begin(NULL);
    hotbin_region_end(NULL);
    hotbin_region_add("a", -1);
    hotbin_region_begin("main only");
    pthread_create(&thread, NULL, leave_open, NULL);
    pthread_join(thread, NULL);
    hotbin_region_end("main only");
    hotbin_region_begin("left at exit");
}

static void leak(void)
{
    hotbin_region_begin("outer");
    for (int i = 0; i < 1000; i++)
        hotbin_region_begin("never ended");
    hotbin_region_end("outer");
    hotbin_region_begin("later");
    hotbin_region_add("given", 1);
    hotbin_region_end("later");
}

static void limits(void)
{
    char name[1000];

    recurse(300);
    memset(name, 'x', sizeof name - 1);
    name[sizeof name - 1] = '\0';
    hotbin_region_begin(name);
    hotbin_region_end(name);
    for (int i = 0; i < 5000; i++) {
        snprintf(name, sizeof name, "name %d", i);
        hotbin_region_begin(name);
        hotbin_region_end(name);
    }
}

static void killed(void)
{
    timed("step", in_step, 0.05);
    hotbin_region_begin("doomed");
    in_kernel(0.2);
    raise(SIGKILL);
}

static void *short_thread(void *unused)
{
    hotbin_region_begin("worker");
    hotbin_region_end("worker");
    return unused;
}

static void tasks(void)
{
    pthread_t thread;

    hotbin_region_begin("around");
    for (int i = 0; i < 1500; i++) {
        pthread_create(&thread, NULL, short_thread, NULL);
        pthread_join(thread, NULL);
    }
    if (fork() == 0)
        short_thread(NULL);
    else
        wait(NULL);
    hotbin_region_end("around");
}

static void raw_fork(void)
{
    short_thread(NULL);
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        limits();
        short_thread(NULL);
        hotbin_pause();
        _exit(0);
    }
    wait(NULL);
    timed("step", in_step, 0.05);
}

static void team(void)
{
    hotbin_region_begin("solve");
#pragma omp parallel num_threads(2)
    in_kernel(0.15);
    hotbin_region_end("solve");
#pragma omp parallel num_threads(2)
    outside(0.05);
}

HOT void touch_pages(int rounds)
{
    const size_t pages = 250, page_bytes = 4096;
    char *memory = mmap(NULL, pages * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    while (rounds--) {
        for (size_t page = 0; page < pages; page++)
            ((volatile char *)memory)[page * page_bytes] = 1;
        madvise(memory, pages * page_bytes, MADV_DONTNEED);
    }
}

static void faults(void)
{
    const size_t bytes = 64 << 20;

    in_setup(0.1);
    hotbin_region_begin("touch");
    touch_pages(800);
    hotbin_region_end("touch");
    in_step(0.1);
    munmap(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
           bytes);
}

static void closes(void)
{
    timed("setup", in_setup, 0.05);
    for (int fd = STDERR_FILENO + 1; fd < 4096; fd++)
        close(fd);
    in_step(0.05);
}

static void warm_up(void)
{
    hotbin_region_begin("whole");
    touch_pages(2);
    hotbin_pause();
    if (fork() == 0)
        _exit(0);
    int status;
    wait(&status);
    printf("%d\n", status);
    for (int i = 0; i < 10; i++) {
        if (i == 6)
            hotbin_resume();
        hotbin_region_begin("step");
        touch_pages(4);
        hotbin_region_end("step");
    }
    hotbin_region_end("whole");
}

/* No sample may ever fall in touch_pages. */
static void brief_faults(void)
{
    for (int i = 0; i < 20; i++) {
        hotbin_region_begin("touch");
        touch_pages(2);
        hotbin_region_end("touch");
        in_step(0.01);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"nested", nested},     {"paused", paused},
                 {"many", many},         {"mistakes", mistakes},
                 {"limits", limits},     {"killed", killed},
                 {"tasks", tasks},       {"team", team},
                 {"faults", faults},     {"brief_faults", brief_faults},
                 {"leak", leak},         {"closes", closes},
                 {"raw fork", raw_fork}, {"warm up", warm_up}};

    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    return 0;
}
