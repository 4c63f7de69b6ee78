#include "preload/weak.h"

#include <string.h>

#include "preload/imports.h"
#include "preload/sample/modules.h"

static void *clear_if_only_ours(const char *name, bool is_weak, void *present, const void *argument)
{
    const struct dl_find_object *ours = argument;

    /* These hooks are there to be found. */
    if (present < ours->dlfo_map_start || present >= ours->dlfo_map_end || !is_weak ||
        strcmp(name, "__gmon_start__") == 0 || strcmp(name, "__asan_default_options") == 0)
        return present;
    return dlsym(RTLD_NEXT, name) ? present : NULL;
}

void hide_from_weak_references(void)
{
    struct dl_find_object ours;

    if (_dl_find_object(hide_from_weak_references, &ours) != 0)
        return;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        if (object != ours.dlfo_link_map)
            imports_rewrite(object, clear_if_only_ours, &ours);
}
