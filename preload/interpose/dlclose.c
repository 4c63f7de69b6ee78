/* Another library may land where this one was. dlopen is left alone: a wrapper would become its
 * caller, and so break $ORIGIN and RUNPATH. */
#include <dlfcn.h>

#include "preload/interpose/next.h"
#include "preload/sample/thread.h"
#include "preload/subjects/mpi/mpi.h"
#include "preload/subjects/openmp/openmp.h"
#include "preload/subjects/python/interpreter.h"

EXPORT int dlclose(void *library)
{
    bool is_profiled = sampler.record;

    if (is_profiled)
        modules_unload_begins();
    int result = NEXT(dlclose)(library);
    objects_have_changed();
    mpi_forget_unloaded();
    openmp_forget_unloaded();
    python_forget_unloaded();
    if (is_profiled)
        modules_unload_ends();
    return result;
}
