/* Finding profiles, and the files in one. */
#pragma once

#include "cli/base/files.h"

bool folder_holds_profile(const char *folder);

/* The newest profile in the current folder, or NULL. */
char *find_newest_profile(void);

/* Those of a folder, or else the one that the path names. */
string_list list_profile_files(const char *path);

/* Whether the name is one that a process of this host would give its file. */
bool is_named_after_this_host(const char *path);
