#include "preload/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>

#include "common/text.h"
#include "preload/sample/objects.h"

/* The library in which the last search ended. It stays open, as the function's address is kept. */
static void *last_library;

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

static void *find_in(void *library, const char *name)
{
    struct object ours, theirs;
    void *address = library ? dlsym(library, name) : NULL;

    return address && object_find((uintptr_t)&last_library, &ours) &&
                   object_find((uintptr_t)address, &theirs) && ours.link_map == theirs.link_map
               ? NULL
               : address;
}

static void *search_libraries(const char *name)
{
    void *address = find_in(last_library, name);

    /* One object a pass, because dlopen must not be called from inside dl_iterate_phdr. */
    for (size_t i = 1; !address; i++) {
        struct listing listing = {i, TEXT(PATH_MAX)};
        if (!dl_iterate_phdr(copy_path, &listing))
            break;
        void *library = dlopen(listing.path.chars, RTLD_LAZY | RTLD_NOLOAD);
        if ((address = find_in(library, name)))
            last_library = library;
        else if (library)
            dlclose(library);
    }
    return address;
}

static void *find(void *scope, const char *name)
{
    int saved_errno = errno;
    void *address = dlsym(scope, name);

    if (!address) {
        address = search_libraries(name);
        dlerror();
    }
    errno = saved_errno;
    return address;
}

void *find_loaded_function(const char *name)
{
    return find(RTLD_NEXT, name);
}

void *find_loaded_variable(const char *name)
{
    return find(RTLD_DEFAULT, name);
}
