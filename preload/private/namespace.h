/* A link namespace of our own, with its own libc. The host sees none of its symbols, and may use its own
 * copies of the same libraries. For one thread at a time, and not for signal handlers. */
#pragma once

#include "common/text.h"
#include "preload/core/imports.h"

struct link_namespace {
    const struct redirect *heap; /* If set, it replaces malloc and its kin for all that is loaded. */
    struct link_map *libc;       /* The first object, once there is one. The others follow it. */
};

/* `name` is PAPI_LIBRARY or UNWIND_LIBRARY. Returns the handle, which is also the link map, or NULL with the
 * loader's reason. */
struct link_map *namespace_open(struct link_namespace *space, const char *name, struct text *reason);

/* The loader is in every namespace's list, but is shared with the host. */
#define FOR_EACH_PRIVATE_OBJECT(object, first) \
    for (const struct link_map *object = (first); object; object = object->l_next) \
        if (!starts_with(base_name(object->l_name), "ld-"))
