#include "preload/weak.h"

#include <string.h>

#include "preload/imports.h"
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
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next, objects_at_start++)
        if (object != ours.link_map)
            imports_rewrite(object, clear_if_only_ours, &ours);
}

void hide_from_new_library(const void *address)
{
    const struct link_map *later = _r_debug.r_map;
    struct object ours, library;

    if (!objects_at_start || !object_find((uintptr_t)hide_from_new_library, &ours) ||
        !object_find((uintptr_t)address, &library))
        return;
    for (size_t i = 0; later && i < objects_at_start; i++, later = later->l_next)
        if (later == library.link_map)
            return;
    imports_rewrite(library.link_map, clear_if_only_ours, &ours);
}
