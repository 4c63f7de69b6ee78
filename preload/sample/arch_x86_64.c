#include "preload/sample/arch.h"

#include "preload/sample/system.h"

#if defined(__x86_64__)

/* clang-format off */
__asm__(".hidden call_on_stack\n" ASM_FUNCTION(call_on_stack, ASM_ENTER
            "mov %rdx, %rsp\n mov %rdi, %rax\n mov %rsi, %rdi\n call *%rax\n"
            ASM_LEAVE "ret\n")
        /* Debuggers know a signal frame by these exact instructions, in a gap of the unwind tables. */
        "nop\n"
        ".globl signal_return\n .hidden signal_return\n .type signal_return, @function\n"
        "signal_return:\n movq $15, %rax\n syscall\n"
        ".size signal_return, . - signal_return\n");
/* clang-format on */

enum { SYSCALL_BYTES = 2 };

/* The instruction leaves the address behind it in CX, so no code has to be read. */
struct system_call context_system_call(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    greg_t ahead = (greg_t)((uint64_t)registers[REG_RCX] - registers[REG_RIP]);

    return (struct system_call){!ahead                   ? CALL_RETURNED
                                : ahead == SYSCALL_BYTES ? CALL_RESTARTS
                                                         : OUTSIDE_CALL,
                                registers[REG_RAX], registers[REG_RAX], registers[REG_RSI]};
}

/* The result has taken the place of the call's number, so that is looked for where it came from: in another
 * register, or in the code before the call. */
bool context_follows_ring_wait(const ucontext_t *context)
{
    enum { GETS_EVENTS = 1, ALL_FLAGS = 0xff, REACH = 96 };
    uint32_t flags = context->uc_mcontext.gregs[REG_R10], word;
    uintptr_t pc = context->uc_mcontext.gregs[REG_RIP];

    if (!(flags & GETS_EVENTS) || flags > ALL_FLAGS || !page_is_readable(pc - 1))
        return false;
    for (int i = REG_R12; i <= REG_RBX; i++)
        if (context->uc_mcontext.gregs[i] == SYS_io_uring_enter)
            return true;
    uintptr_t first = page_is_readable(pc - REACH) ? pc - REACH : (pc - 1) & -(uintptr_t)PAGE_BYTES;
    for (uintptr_t at = first; at + sizeof word <= pc; at++) {
        __builtin_memcpy(&word, (const void *)at, sizeof word);
        if (word == SYS_io_uring_enter)
            return true;
    }
    return false;
}

bool context_repeat_ring_wait(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_RAX] = SYS_io_uring_enter;
    context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_BYTES;
    return true;
}

void context_end_call(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
    context->uc_mcontext.gregs[REG_RIP] += SYSCALL_BYTES;
}

/* A fault sets the resume flag. So does an interrupt in the middle of a string instruction. */
bool context_may_follow_fault(const ucontext_t *context)
{
    enum { RESUME_FLAG = 1 << 16 };

    return context->uc_mcontext.gregs[REG_EFL] & RESUME_FLAG;
}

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

/* libc's has a table. */
bool is_bare_signal_return(uintptr_t address)
{
    (void)address;
    return false;
}

uintptr_t loader_table_address(uintptr_t address)
{
    return address;
}

#endif
