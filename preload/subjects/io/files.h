/* Gives each path a number, within the limits of the format. All need signals blocked, and much stack. */
#pragma once

#include "common/basics.h"

/* By the name that the kernel has for it, which is absolute and leads through no link. */
uint32_t file_behind_descriptor(int descriptor, bool is_deleted);

/* For a call that opened nothing. `folder` is a descriptor or AT_FDCWD, and the path must be readable. */
uint32_t file_at_path(int folder, const char *path);

/* In a new child. */
void files_forget(void);
