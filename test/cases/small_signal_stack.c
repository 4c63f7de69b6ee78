// A handler computes on a small signal stack, and uses all that the kernel's frame leaves of it.
// build: -Wl,-z,now
// hot: hot_handler
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "burn.h"

enum { PAGE = 4096, ROOMY_BYTES = 32 * PAGE, SPARE_BYTES = 768 };
static size_t usable_bytes;
static char *first_frame;

static void measure(int number)
{
    (void)number;
    first_frame = __builtin_frame_address(0);
}
HOT void hot_handler(int number)
{
    volatile char *room = alloca(usable_bytes);

    room[0] = (char)number;
    BURN(0.05);
}

static void handle_on(char *bottom, size_t bytes, void (*handler)(int))
{
    stack_t present;

    sigaltstack(&(stack_t){.ss_sp = bottom, .ss_size = bytes}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sigaltstack(NULL, &present);
    printf("as set: %d\n", present.ss_sp == bottom && present.ss_size == bytes);
}

int main(void)
{
    char *bottom =
        (char *)mmap(NULL, PAGE + ROOMY_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    stack_t present;

    mprotect(bottom, ROOMY_BYTES, PROT_READ | PROT_WRITE);
    sigaltstack(NULL, &present);
    printf("none at first: %d\n", present.ss_flags == SS_DISABLE);
    handle_on(bottom, ROOMY_BYTES, measure);
    size_t frame_bytes = bottom + ROOMY_BYTES - first_frame;
    for (size_t frames = 2; frames <= 3; frames++) {
        usable_bytes = (frames - 1) * frame_bytes - SPARE_BYTES;
        handle_on(bottom, frames * frame_bytes, hot_handler);
    }
    return 0;
}
