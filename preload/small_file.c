#include "preload/small_file.h"

#include <fcntl.h>

#include "preload/setup_lock.h"

void read_small_file(const char *path, char *text, size_t bytes)
{
    signal_mask mask = setup_enter();

    own_descriptor_begins();
    long fd = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = fd < 0 ? 0 : SYSTEM(read, fd, text, bytes - 1);
    if (fd >= 0)
        SYSTEM(close, fd);
    own_descriptor_ends();
    setup_leave(mask);
    text[length > 0 ? length : 0] = '\0';
}
