/* Another library may land where this one was. dlopen is left alone: a wrapper would become its
 * caller, and so break $ORIGIN and RUNPATH. */
#include <dlfcn.h>

#include "preload/interpose/next.h"
#include "preload/sample/thread.h"

EXPORT int dlclose(void *library)
{
    if (!sampler.record)
        return NEXT(dlclose)(library);
    modules_unload_begins();
    int result = NEXT(dlclose)(library);
    modules_unload_ends();
    return result;
}
