#include "preload/interpose/next.h"

#include <dlfcn.h>

/* NOLINTNEXTLINE: the linker's names for the ends of the section. */
extern struct next_symbol __start_hotbin_next[] __attribute__((visibility("hidden"))),
    __stop_hotbin_next[] __attribute__((visibility("hidden")));

void *next_resolve(struct next_symbol *symbol)
{
    return symbol->address = dlsym(RTLD_NEXT, symbol->name);
}

void next_resolve_all(void)
{
    for (struct next_symbol *symbol = __start_hotbin_next; symbol < __stop_hotbin_next; symbol++)
        next_resolve(symbol);
}
