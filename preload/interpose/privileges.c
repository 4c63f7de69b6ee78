/* After these calls the process may no longer reach its file by name, so the file grows beforehand. */
#include "preload/core/process.h"
#include "preload/interpose/next.h"
#include "preload/sample/store.h"
#include "preload/sample/system.h"

static bool changes_user(long user)
{
    return (int)user != -1 && (uint32_t)user != SYSTEM(geteuid, 0);
}

#define MAY_LOSE_ACCESS(name, condition) \
    WORD_WRAPPER(name) \
    { \
        if ((condition) && process_is_profiled()) \
            store_extend_to_limit(); \
        return ((word_function *)NEXT_NAMED(#name))(a, b, c, d, e, f); \
    }

MAY_LOSE_ACCESS(setuid, changes_user(a))
MAY_LOSE_ACCESS(seteuid, changes_user(a))
MAY_LOSE_ACCESS(setreuid, changes_user(b))
MAY_LOSE_ACCESS(setresuid, changes_user(b))
MAY_LOSE_ACCESS(chroot, true)
