/* Opens PAPI or libunwind, wherever the build found them. Not for signal handlers. */
#pragma once

/* `name` is PAPI_LIBRARY or UNWIND_LIBRARY, and `open` works like dlopen. */
void *dependency_open(const char *name, int flags, void *(*open)(const char *name, int flags));
