/* All that depends on the CPU, here x86-64. Safe in a signal handler. */
#pragma once

#if !defined(__x86_64__)
#error "hotbin runs on x86-64 only"
#endif

#include <ucontext.h>

#include "common/basics.h"

/* DWARF's numbers. BX is the one other register on which real frames are based (ld.so's resolver). */
enum { REGISTER_BX = 3, REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_COUNT };
enum { PAGE_BYTES = 4096 };

#define CONTEXT_PC_OFFSET offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP])
#define CYCLE_COUNTER_CLOCK_SOURCE "tsc"
#define VDSO_CLOCK_FUNCTION "__vdso_clock_gettime"
#define RELOCATION_IS_IMPORT(type) \
    ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT || (type) == R_X86_64_64)

static inline uintptr_t context_register(const ucontext_t *context, unsigned dwarf_number)
{
    static const uint8_t slots[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                  REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                  REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

    return context->uc_mcontext.gregs[slots[dwarf_number]];
}

/* Returns minus the error number on failure, and leaves errno alone. */
static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t read_cycle_counter(void)
{
    return __builtin_ia32_rdtsc();
}

/* Whether the 8 bytes before a return address end in a call instruction. */
bool bytes_end_in_call(const uint8_t bytes[8]);

void call_on_stack(void (*function)(void *), void *argument, void *stack_top);

#define QUOTE(name) #name
#define QUOTE_VALUE(name) QUOTE(name)

/* Exports a function that calls hook(frame, third argument), then jumps to what that returns with its
 * arguments untouched, however many they are. */
#define DEFINE_VARIADIC_WRAPPER(name, hook) \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" \
            ".cfi_startproc\n push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n" \
            "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n" \
            "push %rdi\n push %rsi\n push %rdx\n push %rcx\n push %r8\n push %r9\n" \
            "mov %rbp, %rdi\n mov %rdx, %rsi\n call " #hook "\n mov %rax, %r11\n xor %eax, %eax\n" \
            "pop %r9\n pop %r8\n pop %rcx\n pop %rdx\n pop %rsi\n pop %rdi\n pop %rbp\n" \
            ".cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n jmp *%r11\n .cfi_endproc\n.size " #name \
            ", . - " #name)

/* Defines `count` functions of one argument, THUNK_BYTES apart. Each calls target(argument, its index). */
enum { THUNK_BYTES = 16 };
#define DEFINE_THUNKS(name, count, target) \
    __asm__(".text\n.balign 16\n.globl " #name "\n.hidden " #name "\n" #name \
            ":\n.cfi_startproc\n.set index, 0\n" \
            ".rept " QUOTE_VALUE(count) "\n mov $index, %esi\n jmp " #target \
                                        "\n .balign 16\n .set index, index + 1\n.endr\n.cfi_endproc")

/* Where a handler that was installed by system call returns to. */
void signal_return(void);
