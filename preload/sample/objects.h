/* Which of the loader's objects holds an address. glibc answers that from 2.35 on; before, the answer comes
 * from a snapshot of the loader's list. Safe in a signal handler: it takes no lock and waits for nothing. */
#pragma once

#include <link.h>

#include "common/basics.h"

struct object {
    const struct link_map *link_map;
    const ElfW(Ehdr) * header;
    uintptr_t start, end;
    uintptr_t eh_frame_header; /* 0 if there is none. */
};

/* Once, at start-up, while all that is loaded stays for good. `find_object` is _dl_find_object or NULL. */
void objects_init(void *find_object, const ElfW(Phdr) * program_segments);

/* Tells the snapshot of an unload. It notices nearly all by itself. */
void objects_have_changed(void);

/* In a new child, where a thread that was writing the snapshot is gone. */
void objects_after_fork(void);

bool object_find(uintptr_t address, struct object *object);

/* For an object that stays loaded meanwhile, of any link namespace. NULL if it has none in memory. */
const ElfW(Ehdr) * object_header(const struct link_map *link_map);
