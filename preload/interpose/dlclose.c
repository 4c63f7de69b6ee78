/* Another library may land where this one was. dlopen is left alone: a wrapper would become its
 * caller, and so break $ORIGIN and RUNPATH. */
#include <dlfcn.h>

#include "preload/core/subject.h"
#include "preload/interpose/next.h"

EXPORT int dlclose(void *library)
{
    bool is_profiled = sampler.record;

    if (is_profiled)
        modules_unload_begins();
    int result = NEXT(dlclose)(library);
    objects_have_changed();
    TELL_SUBJECTS(code_unloaded);
    if (is_profiled)
        modules_unload_ends();
    return result;
}
