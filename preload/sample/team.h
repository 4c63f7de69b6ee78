/* Makes an OpenMP thread's stack read like the source: the runtime's frames go, and a worker's stack
 * continues with that of the thread that opened the construct. That stack is walked only when a sample
 * needs it, so opening a construct costs nothing for it. Safe in a signal handler. */
#pragma once

#include "preload/sample/walk.h"

struct team_link {
    struct team_origin *origin; /* Its memory is never unmapped. NULL for a thread that is no worker. */
    uint64_t execution;         /* The link holds while the origin has the same. */
};

struct team_origin {
    uint64_t execution; /* 0 once the construct has ended. */
    struct cursor opener;
    struct stack_bounds opener_stack;
    const uint32_t *regions; /* The opener's open_regions. */
    uint32_t region_depth;
    struct team_link outer; /* The opener may be a worker itself. */
    int32_t readers;        /* Workers that are walking the opener's stack. */
};

struct team_view {
    struct team_link link;
    bool is_waiting;
};

/* Copies the origin, and keeps the opener's memory in place until it is returned. False if the construct has
 * ended; then there is nothing to return. */
bool team_origin_borrow(struct team_link link, struct team_origin *copy);
void team_origin_return(struct team_link link);

void team_origin_await_readers(struct team_origin *origin);

/* A thread that the host has started may end right after its construct, and its stack be unmapped. */
static inline void team_origin_close(struct team_origin *origin, bool may_lose_stack)
{
    __atomic_store_n(&origin->execution, 0, __ATOMIC_RELEASE);
    if (UNLIKELY(may_lose_stack))
        team_origin_await_readers(origin);
}

void team_rewrite_stack(const struct team_view *view, struct call_stack *stack);
