#include "preload/core/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/text.h"
#include "preload/sample/system.h"

/* A host may still write to a standard descriptor that it has closed, so the file takes none of those
 * numbers. What fills them meanwhile can be neither read nor written. */
static long create_above_stdio(const char *path)
{
    long filler = SYSTEM(openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);
    bool is_needed = filler >= 0 && filler <= STDERR_FILENO;

    if (filler >= 0 && !is_needed)
        SYSTEM(close, filler);
    long fd = is_needed ? create_above_stdio(path)
                        : SYSTEM(openat, AT_FDCWD, path,
                                 O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (is_needed)
        SYSTEM(close, filler);
    return fd;
}

void output_open(struct output *output, const char *path)
{
    struct text temporary = text_over(output->temporary_path, sizeof output->temporary_path);

    TEXT_ADD(&temporary, path, ".part");
    output->fd = create_above_stdio(temporary.chars);
    output->error = output->fd < 0 ? (int)-output->fd : 0;
    output->allowed_bytes = resource_limit(RLIMIT_FSIZE);
    output->buffered_bytes = 0;
}

static void flush(struct output *output)
{
    if (!output->error && output->buffered_bytes > output->allowed_bytes)
        output->error = EFBIG;
    for (size_t done = 0; !output->error && done < output->buffered_bytes;) {
        long written = SYSTEM(write, output->fd, output->buffer + done, output->buffered_bytes - done);
        output->error = written < 0 ? (int)-written : written == 0 ? EIO : 0;
        done += written;
    }
    output->allowed_bytes -= output->buffered_bytes;
    output->buffered_bytes = 0;
}

void output_write(struct output *output, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        size_t part = min_u64(count - done, sizeof output->buffer - output->buffered_bytes);
        memcpy(output->buffer + output->buffered_bytes, (const char *)bytes + done, part);
        output->buffered_bytes += part;
        done += part;
        if (output->buffered_bytes == sizeof output->buffer)
            flush(output);
    }
}

void output_rewrite_start(struct output *output, const void *bytes, size_t count)
{
    flush(output);
    if (!output->error && SYSTEM(pwrite64, output->fd, bytes, count, 0) != (long)count)
        output->error = EIO;
}

int output_close(struct output *output, const char *path)
{
    if (output->fd < 0)
        return output->error;
    flush(output);
    /* A network file system reports a full disk only here. */
    int error = (int)-SYSTEM(close, output->fd);
    error = output->error ? output->error : error;
    if (!error)
        error = (int)-SYSTEM(renameat2, AT_FDCWD, output->temporary_path, AT_FDCWD, path, 0);
    if (error)
        SYSTEM(unlinkat, AT_FDCWD, output->temporary_path, 0);
    return error;
}
