#include "preload/sample/arch.h"

__asm__(".text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, @function\n"
        "call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    call *%rax\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        /* Debuggers know a signal frame by these exact instructions, in a gap of the unwind tables. */
        "    nop\n"
        ".globl signal_return\n"
        ".hidden signal_return\n"
        ".type signal_return, @function\n"
        "signal_return:\n"
        "    movq $15, %rax\n"
        "    syscall\n"
        ".size signal_return, . - signal_return\n");

bool bytes_end_in_call(const uint8_t bytes[8])
{
    enum { CALL_RELATIVE = 0xe8, INDIRECT_GROUP = 0xff, CALL_IN_GROUP = 2 };
    static const uint8_t indirect_lengths[] = {2, 3, 4, 6, 7};

    for (size_t i = 0; i < COUNT_OF(indirect_lengths); i++) {
        const uint8_t *start = bytes + 8 - indirect_lengths[i];
        if (start[0] == INDIRECT_GROUP && (start[1] >> 3 & 7) == CALL_IN_GROUP)
            return true;
    }
    return bytes[8 - 5] == CALL_RELATIVE;
}
