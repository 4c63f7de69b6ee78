/* Gives each path a number, within the limits of the format. All need signals blocked, and much stack. */
#pragma once

#include "common/basics.h"

/* By the name that the kernel has for it, which takes microseconds to ask for. */
uint32_t file_behind_descriptor(int descriptor, bool is_deleted);

enum { CURRENT_FOLDER = 0 };

/* By the name that the program gave, made absolute. `folder` is a file's number, and the path must be
 * readable. */
uint32_t file_at_path(uint32_t folder, const char *path, bool was_opened);

/* In a new child. */
void files_forget(void);
