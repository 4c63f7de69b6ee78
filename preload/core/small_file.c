#include "preload/core/small_file.h"

#include <fcntl.h>

#include "preload/core/setup_lock.h"

size_t read_small_file_locked(const char *path, char *text, size_t bytes)
{
    own_descriptor_begins();
    long fd = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long result = fd < 0 ? 0 : SYSTEM(read, fd, text, bytes - 1);
    if (fd >= 0)
        SYSTEM(close, fd);
    own_descriptor_ends();
    size_t length = result > 0 ? result : 0;
    text[length] = '\0';
    return length;
}

size_t read_small_file(const char *path, char *text, size_t bytes)
{
    signal_mask mask = setup_enter();
    size_t length = read_small_file_locked(path, text, bytes);

    setup_leave(mask);
    return length;
}
