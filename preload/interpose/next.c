#include "preload/interpose/next.h"

#include <dlfcn.h>
#include <string.h>

#include "preload/sample/objects.h"

/* NOLINTNEXTLINE: the linker's names for the ends of the section. */
extern struct next_symbol __start_hotbin_next[] __attribute__((visibility("hidden"))),
    __stop_hotbin_next[] __attribute__((visibility("hidden")));

/* Before glibc 2.36, RTLD_NEXT finds a function's oldest version. These have changed since. */
static void *find_current_version(const char *name)
{
    static const char *const versions[][2] = {
        {"timer_create", "GLIBC_2.3.3"},      {"lio_listio", "GLIBC_2.4"},
        {"lio_listio64", "GLIBC_2.4"},        {"posix_spawn", "GLIBC_2.15"},
        {"posix_spawnp", "GLIBC_2.15"},       {"quick_exit", "GLIBC_2.24"},
        {"pthread_cond_wait", "GLIBC_2.3.2"}, {"pthread_cond_timedwait", "GLIBC_2.3.2"},
    };

    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (strcmp(name, versions[i][0]) == 0)
            return dlvsym(RTLD_NEXT, name, versions[i][1]);
    return NULL;
}

static bool are_in_one_object(const void *a, const void *b)
{
    struct object of_a, of_b;

    return object_find((uintptr_t)a, &of_a) && object_find((uintptr_t)b, &of_b) &&
           of_a.link_map == of_b.link_map;
}

/* Some glibcs keep the __xstat family only for old programs, where dlsym does not find it. */
static void *find_retired(const char *name)
{
    return !strstr(name, "xstat") ? NULL
                                  : dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5")
                                        ?: dlvsym(RTLD_NEXT, name, "GLIBC_2.4") ?: dlvsym(RTLD_NEXT, name, "GLIBC_2.17");
}

void *next_resolve(struct next_symbol *symbol)
{
    void *first = dlsym(RTLD_NEXT, symbol->name) ?: find_retired(symbol->name),
         *current = find_current_version(symbol->name);

    /* Another preloaded library's wrapper comes before any version of libc's. */
    return symbol->address = current && are_in_one_object(first, current) ? current : first;
}

void next_resolve_all(void)
{
    for (struct next_symbol *symbol = __start_hotbin_next; symbol < __stop_hotbin_next; symbol++)
        next_resolve(symbol);
}
