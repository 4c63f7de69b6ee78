/* The regions that a thread is in, which become the outermost frames of its stacks. Safe in a signal handler.
 */
#pragma once

#include "common/subjects/regions/format.h"
#include "preload/sample/thread.h"

struct region_state {
    struct region_thread *executions; /* NULL until the thread's first region. */
    uint32_t depth;
    uint32_t labels[MAX_REGION_DEPTH]; /* Outermost first; 0 for a recursive execution. */
};

/* From a node of the tree down through these regions, which may be another thread's. */
uint32_t open_regions_descend(struct tree *tree, uint32_t node, const uint32_t *labels, uint32_t depth);
uint32_t open_regions_descend_own(struct sampled_thread *thread, uint32_t node);
