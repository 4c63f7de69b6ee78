#include "common/dependency.h"

#include <limits.h>
#include <unistd.h>

#include "common/text.h"

void *dependency_open(const char *name, int flags, void *(*open)(const char *name, int flags))
{
    /* Each needs a library from its own folder, and may have no run path that leads there. */
    static const char *const companions[][2] = {{"libpapi.", "libpfm.so.4"},
                                                {"libunwind-", "libunwind.so.8"}};
    const char *file = base_name(name);

    /* Where the prefix is missing, the machine may have the same version elsewhere. */
    if (file == name || access(name, F_OK) != 0)
        return open(file, flags);
    for (size_t i = 0; i < COUNT_OF(companions); i++) {
        struct text path = TEXT(PATH_MAX);
        text_add_bytes(&path, name, file - name);
        TEXT_ADD(&path, companions[i][1]);
        if (starts_with(file, companions[i][0]) && access(path.chars, F_OK) == 0)
            open(path.chars, flags);
    }
    return open(name, flags);
}
