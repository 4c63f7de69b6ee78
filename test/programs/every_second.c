/* Spends time of each kind in a function of its own, named by the arguments, and prints for each: its name,
 * its wall time, its CPU time and its wait for a CPU. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define NO_TAIL_CALL __asm__ volatile("")
#define REPEAT_FOR(seconds) \
    for (double end_ = clock_seconds(CLOCK_MONOTONIC) + (seconds); clock_seconds(CLOCK_MONOTONIC) < end_;)

HOT void computes(void)
{
    BURN(0.3);
}

HOT void reads_much(void)
{
    static char buffer[4 << 20];
    int fd = open("/dev/zero", O_RDONLY);

    REPEAT_FOR(0.4)
    if (read(fd, buffer, sizeof buffer) != sizeof buffer)
        abort();
    close(fd);
}

HOT void touches_pages(void)
{
    enum { BYTES = 64 << 20, PAGE = 4096 };

    REPEAT_FOR(0.4)
    {
        volatile char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)memory, BYTES, MADV_NOHUGEPAGE);
        for (size_t at = 0; at < BYTES; at += PAGE)
            memory[at] = 1;
        munmap((void *)memory, BYTES);
    }
}

HOT void sleeps_once(void)
{
    usleep(200000);
    NO_TAIL_CALL;
}

HOT void sleeps_often(void)
{
    REPEAT_FOR(0.3) usleep(200);
}

static pid_t start_sleeper(int fd)
{
    pid_t child = fork();

    if (child == 0) {
        usleep(200000);
        _exit(fd >= 0 && write(fd, "", 1) != 1);
    }
    return child;
}

HOT void waits_for_child(void)
{
    waitpid(start_sleeper(-1), NULL, 0);
    NO_TAIL_CALL;
}

HOT void waits_for_pipe(void)
{
    int ends[2];

    if (pipe(ends) != 0 || start_sleeper(ends[1]) < 0 || poll(&(struct pollfd){ends[0], POLLIN}, 1, -1) != 1)
        abort();
}

static void *sleep_briefly(void *unused)
{
    usleep(200000);
    return unused;
}

HOT void joins(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, sleep_briefly, NULL);
    pthread_join(thread, NULL);
    NO_TAIL_CALL;
}

/* No wrapper is in the way of this. */
HOT void sleeps_unseen(void)
{
    struct timespec time = {0, 200000000};

#ifdef __x86_64__
    long number = SYS_nanosleep;
    __asm__ volatile("syscall" : "+a"(number) : "D"(&time), "S"(0) : "rcx", "r11", "memory");
#else
    register long number __asm__("x8") = SYS_nanosleep, first __asm__("x0") = (long)&time,
                         second __asm__("x1") = 0;
    __asm__ volatile("svc 0" : "+r"(first) : "r"(number), "r"(second) : "memory");
#endif
}

HOT void hangs(void)
{
    pause();
    NO_TAIL_CALL;
}

static void *hang_beside(void *unused)
{
    hangs();
    return unused;
}

HOT void leaves_a_helper(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, hang_beside, NULL);
}

HOT void is_stopped(void)
{
    pid_t parent = getpid();

    if (fork() == 0) {
        usleep(50000);
        kill(parent, SIGSTOP);
        usleep(300000);
        kill(parent, SIGCONT);
        _exit(0);
    }
    REPEAT_FOR(0.45);
}

static double queued_seconds(void)
{
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    char line[100] = "0 0";

    if (file && (!fgets(line, sizeof line, file) || fclose(file)))
        abort();
    return strtod(strchr(line, ' '), NULL) / 1e9;
}

#define MODE(name) \
    { \
#name, name \
    }

static const struct {
    const char *name;
    void (*run)(void);
} modes[] = {MODE(computes),      MODE(reads_much),      MODE(touches_pages),   MODE(sleeps_once),
             MODE(sleeps_often),  MODE(waits_for_child), MODE(waits_for_pipe),  MODE(joins),
             MODE(sleeps_unseen), MODE(hangs),           MODE(leaves_a_helper), MODE(is_stopped)};

int main(int count, char **words)
{
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
            if (strcmp(words[word], modes[i].name) != 0)
                continue;
            double queued = queued_seconds(), wall = clock_seconds(CLOCK_MONOTONIC), cpu = cpu_seconds();
            modes[i].run();
            cpu = cpu_seconds() - cpu;
            wall = clock_seconds(CLOCK_MONOTONIC) - wall;
            printf("%s %f %f %f\n", modes[i].name, wall, cpu, queued_seconds() - queued);
            fflush(stdout);
        }
    return 0;
}
