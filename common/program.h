/* Finds a program as exec would, and tells whether a library can be preloaded into it. Uses no heap,
 * so it works between vfork and exec. */
#pragma once

#include "common/text.h"

enum program_kind {
    PROGRAM_PRELOADABLE,
    PROGRAM_UNREADABLE, /* It may only be executed. */
    PROGRAM_STATIC,
    PROGRAM_PRIVILEGED, /* The loader ignores LD_PRELOAD for it. */
    PROGRAM_32_BIT,
    PROGRAM_FOREIGN,    /* For another CPU. */
    PROGRAM_OTHER_LIBC, /* Such as musl, or a glibc older than ours. */
};

/* Before the first program_inspect, and before any chroot. */
void program_note_own_loader(void);

/* Searches the folders of `search_path` unless the name has a slash. Returns 0 or an errno value. */
int program_find(const char *name, const char *search_path, struct text *path);

/* A script counts as its interpreter does. */
enum program_kind program_inspect(const char *path);
