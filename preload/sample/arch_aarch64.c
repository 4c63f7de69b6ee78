#include "preload/sample/system.h"

#if defined(__aarch64__)

/* clang-format off */
__asm__(".hidden call_on_stack\n" ASM_FUNCTION(call_on_stack, ASM_LANDING
            "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset 29, -16\n .cfi_offset 30, -8\n"
            "mov x29, sp\n .cfi_def_cfa_register 29\n"
            "mov sp, x2\n mov x2, x0\n mov x0, x1\n blr x2\n"
            "mov sp, x29\n .cfi_def_cfa_register 31\n"
            "ldp x29, x30, [sp], 16\n .cfi_def_cfa_offset 0\n .cfi_restore 29\n .cfi_restore 30\n ret\n")
        /* Debuggers know a signal frame by these exact instructions, in a gap of the unwind tables. */
        "nop\n"
        ".globl signal_return\n .hidden signal_return\n .type signal_return, %function\n"
        "signal_return:\n mov x8, 139\n svc 0\n"
        ".size signal_return, . - signal_return\n");
/* clang-format on */

static bool is_system_call(uintptr_t address)
{
    const uint32_t svc = 0xd4000001;

    return page_is_readable(address) && *(const uint32_t *)address == svc;
}

struct system_call context_system_call(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;

    return (struct system_call){is_system_call(machine->pc - sizeof(uint32_t)) ? CALL_RETURNED
                                : is_system_call(machine->pc)                  ? CALL_RESTARTS
                                                                               : OUTSIDE_CALL,
                                (long)machine->regs[0], (long)machine->regs[8], (long)machine->regs[1]};
}

bool context_follows_ring_wait(const ucontext_t *context)
{
    return context->uc_mcontext.regs[8] == SYS_io_uring_enter;
}

/* The result has taken the place of the descriptor. */
bool context_repeat_ring_wait(ucontext_t *context)
{
    (void)context;
    return false;
}

void context_end_call(ucontext_t *context, long result)
{
    context->uc_mcontext.regs[0] = result;
    context->uc_mcontext.pc += sizeof(uint32_t);
}

bool context_may_follow_fault(const ucontext_t *context)
{
    (void)context;
    return true;
}

bool bytes_end_in_call(const uint8_t bytes[8])
{
    /* BL, BLR, and the forms of BLR that authenticate. */
    static const struct {
        uint32_t mask, pattern;
    } calls[] = {{0xfc000000, 0x94000000}, {0xfffffc1f, 0xd63f0000}, {0xfefff800, 0xd63f0800}};
    uint32_t instruction;

    __builtin_memcpy(&instruction, bytes + 4, sizeof instruction);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if ((instruction & calls[i].mask) == calls[i].pattern)
            return true;
    return false;
}

static bool has_instruction(uintptr_t address, uint32_t instruction)
{
    return page_is_readable(address) && *(const uint32_t *)address == instruction;
}

/* The kernel's is in the vDSO, and has no table. */
bool is_bare_signal_return(uintptr_t address)
{
    const uint32_t load_number = 0xd2801168, call_kernel = 0xd4000001;
    uintptr_t pc = round_up(address, sizeof call_kernel);

    if (has_instruction(pc, load_number))
        return has_instruction(pc + sizeof load_number, call_kernel);
    return has_instruction(pc, call_kernel) && has_instruction(pc - sizeof load_number, load_number);
}

/* The resolver's table tells what the PLT has pushed only after its landing pad, which changes nothing. */
uintptr_t loader_table_address(uintptr_t address)
{
    const uint32_t nop = 0xd503201f, bti_c = 0xd503245f;
    bool is_pad =
        address % sizeof nop == 0 && (has_instruction(address, nop) || has_instruction(address, bti_c));

    return is_pad ? address + sizeof nop : address;
}

#endif
