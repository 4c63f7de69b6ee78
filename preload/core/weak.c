#include "preload/core/weak.h"

#include <string.h>

#include "preload/core/imports.h"
#include "preload/sample/modules.h"

static size_t objects_at_start;

static void *clear_if_only_ours(const char *name, bool is_weak, void *present, const void *argument)
{
    const struct object *ours = argument;

    /* These hooks are there to be found. */
    if ((uintptr_t)present < ours->start || (uintptr_t)present >= ours->end || !is_weak ||
        strcmp(name, "__gmon_start__") == 0 || strcmp(name, "__asan_default_options") == 0)
        return present;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        if (object != ours->link_map && object_defines(object, name))
            return present;
    return NULL;
}

void hide_from_weak_references(void)
{
    struct object ours;

    if (!object_find((uintptr_t)hide_from_weak_references, &ours))
        return;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        if (object != ours.link_map)
            imports_rewrite(object, clear_if_only_ours, &ours);
        objects_at_start++;
    }
}

/* The loader's list stands still meanwhile. On an old glibc, object_find would cost far more. */
const struct link_map *find_new_library(const void *address)
{
    const struct link_map *library = NULL;
    size_t number = 0;

    for (const struct link_map *object = _r_debug.r_map; object && objects_at_start; object = object->l_next)
        if (++number > objects_at_start && object->l_addr <= (uintptr_t)address &&
            (!library || object->l_addr > library->l_addr))
            library = object;
    return library;
}

void hide_from_new_library(const struct link_map *library)
{
    struct object ours;

    if (object_find((uintptr_t)hide_from_new_library, &ours))
        imports_rewrite(library, clear_if_only_ours, &ours);
}
