/* The frames that are special on aarch64. Each caller spends 0.2 s in a leaf that saves nothing. */
#include "burn.h"

HOT void frameless(void)
{
    for (int i = 0; i < BURN_STEP; i++)
        __asm__ volatile("" ::: "memory");
}

HOT void huge(void)
{
    volatile char locals[200000];

    locals[0] = 1;
    frameless();
    locals[1] = locals[0];
}

#if defined(__aarch64__)
#include <arm_sve.h>

/* Its size depends on the CPU's vector length. */
HOT void scalable(void)
{
    svint32_t vector = svdup_s32(1);

    __asm__ volatile("" : : "r"(&vector) : "memory");
    frameless();
    __asm__ volatile("" : : "r"(&vector) : "memory");
}

__asm__(".text\n.globl without_table\n.type without_table, %function\nwithout_table:\n"
        "stp x29, x30, [sp, -80]!\n mov x29, sp\n bl frameless\n ldp x29, x30, [sp], 80\n ret\n"
        ".size without_table, . - without_table");
#endif

void scalable(void);
void without_table(void);

HOT void spend(void (*caller)(void))
{
    for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;)
        for (int i = 0; i < 10; i++)
            caller();
}

int main(void)
{
    spend(huge);
    spend(scalable);
    spend(without_table);
    return 0;
}
