/* Before glibc 2.34, a private library may bring a second libpthread along. That takes itself for the only
 * one, and on loading claims the loader's hooks, the main thread and libc's two signals. Then the host's
 * dlopen overlooks its threads, and its setuid and fork go round for ever. Only for start-up. */
#pragma once

#include <dlfcn.h>

/* dlmopen, after which the host's libpthread has all of that back. */
void *open_beside_host_threads(Lmid_t namespace, const char *name, int flags);
