/* Runs generated code, and names it in /tmp/perf-PID.map as a runtime does. Prints that file's name. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

int main(void)
{
    /* dec %rdi; jnz back; ret */
    static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char name[64];

    memcpy(code, loop, sizeof loop);
    snprintf(name, sizeof name, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(name, "w");
    fprintf(map, "%lx %zx Script::hot loop\n", (unsigned long)code, sizeof loop);
    fclose(map);
    while (cpu_seconds() < 0.3)
        ((void (*)(long))code)(2000000);
    puts(name);
    return 0;
}
