/* A link namespace of our own. liblsb has a copy of this code, and so another namespace. For one thread at a
 * time, and not for signal handlers. */
#pragma once

/* Like dlopen. The handle is also the link map. */
void *namespace_open(const char *name, int flags);
