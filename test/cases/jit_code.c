// JIT compilers run generated code from anonymous memory, with no unwind tables and no frame pointer.
// build:
// hot: hot_dispatcher
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

typedef long (*generated_fn)(long);

/* Counts its argument down to zero and returns it, using rbp as a data register. */
static const unsigned char machine_code[] = {
    0x55,                         /* push rbp        */
    0xbd, 0x08, 0x10, 0x00, 0x00, /* mov ebp, 0x1008 */
    0x48, 0x89, 0xf8,             /* mov rax, rdi    */
    0x48, 0xff, 0xcf,             /* loop: dec rdi   */
    0x75, 0xfb,                   /* jnz loop        */
    0x5d,                         /* pop rbp         */
    0xc3,                         /* ret             */
};

HOT long hot_dispatcher(generated_fn generated)
{
    long total = 0;

    for (int i = 0; i < 80; i++) {
        total += generated(5000000);
        BURN(0.003);
    }
    return total;
}

int main(void)
{
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, machine_code, sizeof machine_code);
    if (mprotect(code, 4096, PROT_READ | PROT_EXEC) != 0)
        return 1;
    printf("iterations in generated code: %ld\n", hot_dispatcher((generated_fn)code));
    munmap(code, 4096);
    return 0;
}
