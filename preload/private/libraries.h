/* Loads libunwind and PAPI into a link namespace of our own. The host sees none of their symbols, and
 * may use its own copies as it likes. Only for start-up. */
#pragma once

#include "common/text.h"
#include "preload/imports.h"

/* Returns the handle, which is also the link map, or NULL with the loader's reason. */
struct link_map *private_library_open(const char *name, struct text *reason);

bool unwinder_load(struct text *reason);

/* A replacement for an import that should do nothing and succeed, or fail. */
int import_succeeds(void);
int import_fails(void);
