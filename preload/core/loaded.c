#include "preload/core/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>

#include "common/text.h"
#include "preload/core/stand_ins.h"
#include "preload/interpose/next.h"
#include "preload/sample/objects.h"

/* The number of the library in which the last search ended, which is tried first. */
static size_t last_number;

struct listing {
    size_t skip;
    struct text path;
};

static int copy_path(struct dl_phdr_info *object, size_t bytes, void *argument)
{
    struct listing *listing = argument;

    (void)bytes;
    if (listing->skip--)
        return 0;
    TEXT_ADD(&listing->path, object->dlpi_name);
    return 1;
}

/* Leaves the host no error of ours. */
static void *finish(void *address, int saved_errno)
{
    dlerror();
    errno = saved_errno;
    return address;
}

static void *find_in(const char *path, const char *name, int (*close_library)(void *))
{
    struct object ours, theirs;
    int saved_errno = errno;
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD),
         *address = library ? stand_in_original(dlsym(library, name)) : NULL;

    if (library)
        close_library(library);
    bool is_ours = address && object_find((uintptr_t)&last_number, &ours) &&
                   object_find((uintptr_t)address, &theirs) && ours.link_map == theirs.link_map;
    return finish(is_ours ? NULL : address, saved_errno);
}

static void *search_libraries(const char *name)
{
    /* One object a pass, because dlopen must not be called from inside dl_iterate_phdr. */
    for (size_t i = !last_number;; i++) {
        size_t number = i ? i : last_number;
        struct listing listing = {number, TEXT(PATH_MAX)};
        if (!dl_iterate_phdr(copy_path, &listing) && i)
            return NULL;
        /* Through our wrapper, since another thread may have closed the library meanwhile. */
        void *address = listing.path.length ? find_in(listing.path.chars, name, dlclose) : NULL;
        if (address) {
            last_number = number;
            return address;
        }
    }
}

void *find_global_function(const char *name)
{
    int saved_errno = errno;

    return finish(stand_in_original(dlsym(RTLD_NEXT, name)), saved_errno);
}

/* RTLD_DEFAULT would make the library that has it stay for good. */
static void *find_global_variable(const char *name)
{
    return find_in(NULL, name, NEXT(dlclose));
}

void *find_in_library_at(uintptr_t address, const char *name)
{
    struct object object;

    return object_find(address, &object) && object.link_map->l_name[0]
               ? find_in(object.link_map->l_name, name, NEXT(dlclose))
               : NULL;
}

void *find_function_for(uintptr_t address, const char *name)
{
    return find_global_function(name) ?: find_in_library_at(address, name);
}

void *find_variable_for(uintptr_t address, const char *name)
{
    return find_global_variable(name) ?: find_in_library_at(address, name);
}

void *find_loaded_function(const char *name)
{
    return find_global_function(name) ?: search_libraries(name);
}

void *find_loaded_variable(const char *name)
{
    return find_global_variable(name) ?: search_libraries(name);
}
