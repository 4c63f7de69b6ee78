/* A descriptor of ours that the program may close, and whose number it may then use for its own. Safe in a
 * signal handler. */
#pragma once

#include <linux/perf_event.h>
#include <sys/stat.h>

#include "preload/sample/system.h"

/* The most perf events, and so descriptors, that one thread counts with. */
enum { MAX_NATIVE_EVENTS = 16 };

struct descriptor {
    int number;
    uint64_t identity; /* 0 if it is not open. */
};

/* All perf events share one inode, but each has an id. */
static inline struct descriptor event_descriptor(int number)
{
    uint64_t id = 0;

    return (struct descriptor){number, SYSTEM(ioctl, number, PERF_EVENT_IOC_ID, &id) == 0 ? id + 1 : 0};
}

static inline struct descriptor file_descriptor(int number)
{
    struct stat status = {0};

    return (struct descriptor){
        number, SYSTEM(fstat, number, &status) == 0 ? hash_mix(status.st_dev, status.st_ino) | 1 : 0};
}

static inline bool event_is_ours(struct descriptor event)
{
    return event.identity && event_descriptor(event.number).identity == event.identity;
}

static inline bool file_is_ours(struct descriptor file)
{
    return file.identity && file_descriptor(file.number).identity == file.identity;
}
