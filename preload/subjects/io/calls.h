/* Makes a call for the host, times it and counts it. These leave errno as the call did, and are safe in a
 * host's signal handler. */
#pragma once

#include "common/subjects/io/format.h"
#include "preload/interpose/next.h"

/* A call as the wrapper got it. `frame` is the wrapper's CALLER_FRAME(). */
struct host_call {
    word_function *next;
    const void *frame;
    long words[6];
};

/* How a function says that it has failed, and what it gives otherwise. */
enum io_result {
    GIVES_INT,
    GIVES_LONG,
    GIVES_ERROR_NUMBER,
    GIVES_ANYTHING, /* Its failures are not told from its successes. */
    GIVES_MESSAGES, /* How many of the struct mmsghdr in the second argument were moved. */
    GIVES_DESCRIPTOR,
    GIVES_STREAM,
    GIVES_FOLDER,
};

static inline enum wait_kind io_kind_of_wait(uint32_t file)
{
    return io_file_is_channel(file) ? WAIT_PIPE : WAIT_FILE;
}

/* For a call that is not counted. Even that must not be cut short by the wall source. */
long io_pass_on_safely(const struct host_call *host, enum wait_kind kind);

long io_copy(const struct host_call *host, enum io_call call, int from, int to);
long io_on_socket(const struct host_call *host, enum io_call call, enum io_direction direction,
                  enum io_result result);
long io_on_descriptor(const struct host_call *host, enum io_call call, enum io_result result, int descriptor);

/* `folder` is a descriptor or AT_FDCWD. An empty path means the folder itself. */
long io_on_path(const struct host_call *host, enum io_call call, enum io_result result, int folder,
                long path);

long io_close(const struct host_call *host, int descriptor);
