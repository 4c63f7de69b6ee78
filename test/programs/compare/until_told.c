/* Burns a little CPU time for each byte on its stdin, and ends with that. */
#include <stdio.h>

#include "burn.h"

HOT void first_phase(void)
{
    BURN(0.05);
}

HOT void second_phase(void)
{
    BURN(0.05);
}

int main(void)
{
    for (int byte; (byte = getchar()) != EOF;)
        (byte == '1' ? first_phase : second_phase)();
    return 0;
}
