/* Prints its environment. Tests build it as programs that no 64-bit library can be preloaded into. */
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    for (char **entry = environ; *entry; entry++)
        puts(*entry);
    return 0;
}
