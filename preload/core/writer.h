/* Buffered writing to a file without stdio, the heap or SIGXFSZ. Safe in a host's signal handler. */
#pragma once

#include "common/basics.h"

struct writer {
    int fd, error;   /* The first error stays, and stops all writing. */
    uint64_t offset; /* Of the next byte. It may be changed while nothing is buffered. */
    size_t buffered_bytes;
    char buffer[16 * KIB];
};

/* `fd` may be minus an error number. */
void writer_begin(struct writer *writer, long fd, uint64_t offset);
void writer_add(struct writer *writer, const void *bytes, size_t count);
void writer_flush(struct writer *writer);
