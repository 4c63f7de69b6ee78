/* Works, sleeps, takes signals and is cancelled under automatic records, and prints what it noticed. */
#include <liblsb.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static volatile sig_atomic_t signal_count, interruptions;

static void count_signal(int number)
{
    (void)number;
    signal_count++;
}

static HOT void compute(void)
{
    BURN(0.2);
}

static HOT void rest(void)
{
    interruptions += poll(NULL, 0, 150) != 0;
}

static HOT void alternate(void)
{
    for (int i = 0; i < 200; i++) {
        LSB_Wait(200);
        free(malloc(1 << 20));
        interruptions += usleep(50) != 0;
    }
}

static void *spin_until_cancelled(void *is_ready)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        *(volatile int *)is_ready = 1;
}

static int is_cancelled(void)
{
    static volatile int is_ready;
    pthread_t thread;
    void *result = NULL;

    pthread_create(&thread, NULL, spin_until_cancelled, (void *)&is_ready);
    while (!is_ready)
        usleep(100);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    return result == PTHREAD_CANCELED;
}

int main(void)
{
    sigset_t all;
    int status = -1;

    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGCHLD)
            sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
    LSB_Init("auto", 5);
    printf("cancelled %d\n", is_cancelled());
    fflush(stdout);
    if (fork() == 0) {
        LSB_Finalize();
        exit(0);
    }
    wait(&status);
    LSB_Set_Rparam_string("phase", "alternate");
    alternate();
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    kill(getpid(), SIGUSR1);
    LSB_Set_Rparam_string("phase", "compute");
    LSB_Res();
    compute();
    LSB_Set_Rparam_string("phase", "rest");
    rest();
    LSB_Rec(1);
    printf("child %d, signals %d, interruptions %d\n", status, signal_count, interruptions);
    /* The process ends only if no thread of the library's is left. */
    pthread_exit(NULL);
}
