#include "preload/weak.h"

#include <string.h>

#include "preload/imports.h"
#include "preload/sample/modules.h"

static void *clear_if_only_ours(const char *name, bool is_weak, void *present, const void *argument)
{
    const struct object *ours = argument;

    /* These hooks are there to be found. */
    if ((uintptr_t)present < ours->start || (uintptr_t)present >= ours->end || !is_weak ||
        strcmp(name, "__gmon_start__") == 0 || strcmp(name, "__asan_default_options") == 0)
        return present;
    return dlsym(RTLD_NEXT, name) ? present : NULL;
}

void hide_from_weak_references(void)
{
    struct object ours;

    if (!object_find((uintptr_t)hide_from_weak_references, &ours))
        return;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        if (object != ours.link_map)
            imports_rewrite(object, clear_if_only_ours, &ours);
}
