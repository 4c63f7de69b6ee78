// Assembly code has unwind tables that lie, or none and rubbish in the frame and stack pointers.
// build:
// hot: hot_huge_frame hot_wild_base hot_endless hot_no_tables hot_no_stack
#include <stdio.h>

#include "burn.h"

#define SPINNER(name, before, after) \
    void name(long turns); \
    __asm__(".text\n.p2align 4\n.type " #name ", @function\n" #name ":\n" before \
            "\n1: dec %rdi\njnz 1b\n" after "\n.size " #name ", . - " #name)

SPINNER(hot_huge_frame, ".cfi_startproc; .cfi_def_cfa_offset 0x7000000", "ret; .cfi_endproc");
SPINNER(hot_wild_base, ".cfi_startproc; .cfi_def_cfa %rdi, 8", "ret; .cfi_endproc");
SPINNER(hot_endless, ".cfi_startproc; .cfi_def_cfa_offset 0; .cfi_same_value %rip", "ret; .cfi_endproc");
SPINNER(hot_no_tables, "push %rbp; mov $-8, %rbp; push %rbp", "pop %rbp; pop %rbp; ret");
SPINNER(hot_no_stack, ".cfi_startproc; mov %rsp, %rax; xor %esp, %esp", "mov %rax, %rsp; ret; .cfi_endproc");

int main(void)
{
    void (*const spinners[])(long) = {hot_huge_frame, hot_wild_base, hot_endless, hot_no_tables,
                                      hot_no_stack};

    for (size_t i = 0; i < sizeof spinners / sizeof *spinners; i++)
        for (double end = cpu_seconds() + 0.06; cpu_seconds() < end;)
            spinners[i](1000000);
    puts("done");
    return 0;
}
