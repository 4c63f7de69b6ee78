/* Stands in for a library, under whatever name it is built with. Half of its time is in libc. */
#include <string.h>

#include "burn.h"

HOT void ENTRY(double seconds)
{
    static char bytes[1 << 20];

    BURN(seconds / 2);
    for (double end = cpu_seconds() + seconds / 2; cpu_seconds() < end;)
        for (int i = 0; i < 100; i++) {
            memset(bytes, i, sizeof bytes);
            __asm__ volatile("" : : "r"(bytes) : "memory");
        }
}
