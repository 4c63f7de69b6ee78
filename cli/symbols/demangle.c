#include "cli/symbols/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "cli/base/memory.h"
#include "common/text.h"

static char *demangle_stem(const char *stem)
{
    const char *module_end = strstr(stem, "_MOD_");

    if (starts_with(stem, "_Z") || starts_with(stem, "_R"))
        return cplus_demangle(stem, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO | DMGL_RET_DROP);
    if (starts_with(stem, "__") && module_end && module_end > stem + 2)
        return format_string("%.*s::%s", (int)(module_end - stem - 2), stem + 2,
                             module_end + strlen("_MOD_"));
    return NULL;
}

char *demangle(const char *symbol)
{
    char *name = copy_bytes_as_string(symbol, symbol[0] ? 1 + strcspn(symbol + 1, "@") : 0);
    /* A compiler's suffix, such as ._omp_fn.0, stays as it is. Rust has dots inside its names. */
    const char *suffix = strchr(name, '$') || strstr(name, "..") ? strchr(name, '\0') : strchrnul(name, '.');
    SCOPED char *stem = copy_bytes_as_string(name, suffix - name);
    char *readable = demangle_stem(stem);

    if (!readable)
        return name;
    append_string(&readable, "%s", suffix);
    free(name);
    return readable;
}
