#include "preload/core/writer.h"

#include <string.h>
#include <sys/resource.h>

#include "preload/sample/system.h"

void writer_begin(struct writer *writer, long fd, uint64_t offset)
{
    writer->fd = (int)fd;
    writer->error = fd < 0 ? (int)-fd : 0;
    writer->offset = offset;
    writer->buffered_bytes = 0;
}

void writer_flush(struct writer *writer)
{
    uint64_t start = writer->offset - writer->buffered_bytes;

    if (!writer->error && writer->offset > resource_limit(RLIMIT_FSIZE))
        writer->error = EFBIG;
    for (size_t done = 0; !writer->error && done < writer->buffered_bytes;) {
        long count =
            SYSTEM(pwrite64, writer->fd, writer->buffer + done, writer->buffered_bytes - done, start + done);
        if (count > 0)
            done += count;
        else if (count != -EINTR)
            writer->error = count ? (int)-count : ENOSPC;
    }
    writer->buffered_bytes = 0;
}

void writer_add(struct writer *writer, const void *bytes, size_t count)
{
    for (size_t done = 0, part; done < count; done += part) {
        part = min_u64(count - done, sizeof writer->buffer - writer->buffered_bytes);
        memcpy(writer->buffer + writer->buffered_bytes, (const char *)bytes + done, part);
        writer->buffered_bytes += part;
        writer->offset += part;
        if (writer->buffered_bytes == sizeof writer->buffer)
            writer_flush(writer);
    }
}
