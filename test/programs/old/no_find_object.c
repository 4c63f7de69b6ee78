/* A preload that makes _dl_find_object useless to hotbin, and to nobody else. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int find_object(void *address, void *result) __asm__("_dl_find_object");

int find_object(void *address, void *result)
{
    int (*next)(void *, void *) = (int (*)(void *, void *))dlsym(RTLD_NEXT, "_dl_find_object");
    Dl_info caller;

    if (!dladdr(__builtin_return_address(0), &caller) || !strstr(caller.dli_fname, "libhotbin"))
        return next(address, result);
    fputs("refused _dl_find_object\n", stderr);
    return -1;
}
