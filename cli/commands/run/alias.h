/* Another name for a library whose path LD_PRELOAD cannot express: a symbolic link, in a folder that no
 * other user can tamper with. It stays, since the program's children may outlive the run. */
#pragma once

#include <stdbool.h>

bool needs_alias(const char *path);

/* Returns the link's path, or fails. It goes in the user's cache, which a cluster's hosts share with the home
 * folder; where that will not do, it goes in a folder of this host's, and `is_local` is set. */
char *make_alias(const char *path, bool *is_local);
