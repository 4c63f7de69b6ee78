/* One thread lives on faults, as in a virtual machine, while another starts liblsb and with it PAPI. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include "liblsb.h"

static sigjmp_buf next_fault;
static atomic_long caught, is_done;
static char *page;

static void on_fault(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)context;
    caught += signal->si_addr == page;
    siglongjmp(next_fault, 1);
}

static void *fault(void *made)
{
    sigsetjmp(next_fault, 1);
    if (!is_done) {
        ++*(atomic_long *)made;
        *(volatile char *)page = 1;
    }
    return NULL;
}

int main(void)
{
    atomic_long made = 0;
    pthread_t thread;

    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    pthread_create(&thread, NULL, fault, &made);
    while (!caught)
        continue;
    LSB_Init("test", 0);
    LSB_Rec(1);
    LSB_Finalize();
    is_done = 1;
    pthread_join(thread, NULL);
    printf("%ld missed\n", made - caught);
    return 0;
}
