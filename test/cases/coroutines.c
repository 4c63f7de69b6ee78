// Coroutines run on small stacks between guard pages, and switch thousands of times.
// build: -Wl,-z,now
// hot: hot_coroutine
// racy:
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "burn.h"

enum { COUNT = 8, PAGE = 4096, TURNS = 2000 };
static ucontext_t scheduler, coroutines[COUNT];
static long switches;

HOT void hot_coroutine(int self)
{
    for (;; switches++) {
        for (int i = 0; i < 15000; i++)
            __asm__ volatile("");
        swapcontext(&coroutines[self], &scheduler);
    }
}

static void create(int number)
{
    char *stack = (char *)mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;

    mprotect(stack, PAGE, PROT_READ | PROT_WRITE);
    getcontext(&coroutines[number]);
    coroutines[number].uc_stack = (stack_t){.ss_sp = stack, .ss_size = PAGE};
    makecontext(&coroutines[number], (void (*)(void))hot_coroutine, 1, number);
}

int main(void)
{
    static int turn;

    for (int i = 0; i < COUNT; i++)
        create(i);
    for (; turn < TURNS * COUNT; turn++)
        swapcontext(&scheduler, &coroutines[turn % COUNT]);
    printf("switches: %ld\n", switches);
    return 0;
}
