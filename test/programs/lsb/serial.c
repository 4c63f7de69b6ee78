/* usage: serial SCENARIO [NUMBER]. LibSciBench programs without MPI, which print what they know. */
#include <errno.h>
#include <fcntl.h>
#include <liblsb.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static long number;

static double now_us(void)
{
    return clock_seconds(CLOCK_MONOTONIC) * 1e6;
}

static void touch_pages(size_t count)
{
    char *pages = mmap(NULL, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise(pages, count * 4096, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * 4096] = 1;
    munmap(pages, count * 4096);
}

/* Prints each duration, and the time by its own clock that must hold it. */
static void epochs(void)
{
    LSB_Wait(3000);
    double began = now_us();
    LSB_Res();
    LSB_Wait(1000);
    double times[6] = {LSB_Check(1)};
    LSB_Wait(1000);
    times[1] = LSB_Stop(2, 0);
    LSB_Wait(1000);
    times[2] = LSB_Rec(3);
    LSB_Wait(500);
    times[3] = LSB_Stop(4, 1);
    LSB_Rec_disable();
    LSB_Wait(700);
    times[4] = LSB_Rec(5);
    LSB_Rec_enable();
    times[5] = LSB_Rec(4294967295U);
    double whole = now_us() - began;
    for (int i = 0; i < 6; i++)
        printf("%.3f ", times[i]);
    printf("%.3f\n", whole);
}

static void parameters(void)
{
    LSB_Reg_param("size=%d\n", 7);
    LSB_Rec(1);
    LSB_Set_Rparam_int("n", -1);
    LSB_Rec(2);
    LSB_Stop(3, 1);
    if (number)
        LSB_Flush();
    LSB_Set_Rparam_int("n", 2);
    LSB_Stop(4, 0);
    if (number)
        LSB_Flush();
    LSB_Next();
    LSB_Set_Rparam_long("big", INT64_MIN);
    LSB_Check(5);
    if (number)
        LSB_Flush();
    LSB_Set_Rparam_double("x", 0.1);
    LSB_Set_Rparam_string("s", "word");
    LSB_Reg_id("%d is %s", 6, "it's late");
    LSB_Rec(6);
    if (number)
        LSB_Flush();
    LSB_Set_Rparam_string("s", NULL);
    LSB_Set_Rparam_double("x", 1.0 / 3);
    LSB_Rec(7);
    LSB_Set_Rparam_int("n", 8);
}

static void awkward(void)
{
    static const char *const strings[] = {"two words", "it's",  "say \"hi\"", "#1",   "a\nb",
                                          "",          "end\\", "\xff\033",   "größe"};
    const double reals[] = {1.5, NAN, -INFINITY, 1e-300, 2, 3, 4, 5, 6};

    setlocale(LC_NUMERIC, "");
    printf("%.1f\n", 1.5);
    LSB_Reg_param("one\n\"two");
    LSB_Set_Rparam_int(NULL, 1);
    LSB_Set_Rparam_int("time", 42);
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++) {
        LSB_Set_Rparam_string("my #text", strings[i]);
        LSB_Set_Rparam_double("real", reals[i]);
        LSB_Rec(1);
    }
}

static void fold(void)
{
    for (int i = 0; i < 11; i++) {
        LSB_Wait(i * 37 % 11 * 20);
        LSB_Rec(i % 2);
        if (i == 4)
            LSB_Flush();
    }
    for (unsigned id = 0; id < 3; id++)
        for (lsb_op_t op = LSB_SUM; op <= LSB_MIN; op++) {
            double result = -1;
            LSB_Fold(id, op, &result);
            printf("%.4f%c", result, op == LSB_MIN ? '\n' : ' ');
        }
}

static void many(void)
{
    errno = EDOM;
    for (long i = 0; i < number; i++) {
        LSB_Rec(i);
        if (i == 10)
            LSB_Flush();
    }
    printf("%d\n", errno == EDOM);
}

static void lifecycle(void)
{
    LSB_Rec(1);
    LSB_Init("test", 0);
    LSB_Rec(2);
    LSB_Finalize();
    LSB_Finalize();
    LSB_Flush();
    LSB_Rec(3);
    printf("%f\n", LSB_Sync());
    LSB_Set_Rparam_int("early", 5);
    LSB_Init("a/b", 0);
    LSB_Rec(4);
    exit(chdir("/") ? 1 : 3);
}

static void killed(void)
{
    LSB_Rec(1);
    LSB_Flush();
    LSB_Rec(2);
    LSB_Flush();
    raise(SIGKILL);
}

static void *work_in_thread(void *argument)
{
    long thread = (long)argument;

    LSB_Set_Rparam_long("thread", thread);
    for (int i = 0; i < 50; i++) {
        LSB_Res();
        touch_pages(10 * thread);
        LSB_Stop(thread, 0);
        LSB_Set_Rparam_int("turn", i);
        LSB_Next();
        if (i % 16 == 0)
            LSB_Flush();
    }
    return NULL;
}

static void threads(void)
{
    pthread_t ids[4];

    LSB_Set_Rparam_int("shared", 9);
    for (long i = 0; i < 4; i++)
        pthread_create(&ids[i], NULL, work_in_thread, (void *)(i + 1));
    for (int i = 0; i < 4; i++)
        pthread_join(ids[i], NULL);
    LSB_Rec(0);
}

static void *record_and_exit(void *unused)
{
    (void)unused;
    LSB_Set_Rparam_double("share", 0.1);
    LSB_Rec(1);
    LSB_Flush();
    LSB_Rec(2);
    exit(0);
}

static void tiny_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_create(&thread, &attributes, record_and_exit, NULL);
    pthread_join(thread, NULL);
}

static void forks(void)
{
    LSB_Rec(1);
    LSB_Flush();
    LSB_Rec(2);
    for (int records = 0; records < 2; records++) {
        if (fork() == 0) {
            LSB_Res();
            touch_pages(300);
            if (records)
                LSB_Rec(10);
            exit(0);
        }
        wait(NULL);
    }
    LSB_Res();
    touch_pages(500);
    LSB_Rec(3);
}

static void faults(void)
{
    for (int i = 1; i <= 3; i++) {
        touch_pages(100);
        LSB_Res();
        touch_pages(200 * i);
        LSB_Rec(i);
    }
}

/* Puts a pipe under every number that the library may have had, and prints what is left in it. */
static void closes(void)
{
    char bytes[256] = {0};
    int ends[2];

    LSB_Rec(1);
    closefrom(3);
    if (pipe2(ends, O_NONBLOCK) != 0 || write(ends[1], bytes, sizeof bytes) < 0)
        abort();
    for (int fd = 5; fd < 12; fd++)
        dup2(ends[0], fd);
    LSB_Rec(2);
    LSB_Finalize();
    printf("%zd %d\n", read(ends[0], bytes, sizeof bytes), fcntl(5, F_GETFD));
}

static HOT void inner(void)
{
    LSB_Rec(1);
    __asm__ volatile("");
}

static HOT void outer(void)
{
    inner();
    LSB_Rec(2);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"epochs", epochs},
                     {"parameters", parameters},
                     {"awkward", awkward},
                     {"fold", fold},
                     {"many", many},
                     {"lifecycle", lifecycle},
                     {"killed", killed},
                     {"threads", threads},
                     {"forks", forks},
                     {"faults", faults},
                     {"closes", closes},
                     {"stacks", outer},
                     {"tiny stack", tiny_stack}};

    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    LSB_Init("test", 0);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    LSB_Finalize();
    return 0;
}
