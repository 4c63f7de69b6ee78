// Garbage collectors track writes by protecting pages and repairing each fault in a SIGSEGV handler on an
// alternate stack.
// build:
// hot: hot_mutator hot_fault_handler
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum { PAGE = 4096, ROUNDS = 50 };
static char *heap, *alt_stack;
static size_t alt_size;
static volatile sig_atomic_t faults, faults_on_alt_stack;

HOT void hot_fault_handler(int sig, siginfo_t *info, void *context)
{
    char *frame = __builtin_frame_address(0);

    (void)sig, (void)context;
    if (info->si_addr != heap)
        _exit(99);
    faults++;
    faults_on_alt_stack += frame >= alt_stack && frame < alt_stack + alt_size;
    BURN(0.005);
    mprotect(heap, PAGE, PROT_READ | PROT_WRITE);
}

HOT void hot_mutator(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        mprotect(heap, PAGE, PROT_READ);
        ++*(volatile char *)heap;
        BURN(0.005);
    }
}

static char *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
    heap = map(PAGE);
    alt_size = SIGSTKSZ;
    char *guard = map(PAGE + alt_size);
    mprotect(guard, PAGE, PROT_NONE);
    alt_stack = guard + PAGE;

    stack_t stack = {.ss_sp = alt_stack, .ss_size = alt_size};
    struct sigaction action = {.sa_sigaction = hot_fault_handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaltstack(&stack, NULL);
    sigaction(SIGSEGV, &action, NULL);

    hot_mutator();
    sigaltstack(NULL, &stack);
    printf("faults: %d, on the alternate stack: %d, writes: %d\n", faults, faults_on_alt_stack, heap[0]);
    printf("alternate stack unchanged: %d\n", stack.ss_sp == alt_stack);
    return 0;
}
