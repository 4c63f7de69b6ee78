/* One thread's call tree: nodes in the store, and a private index on (parent, module, offset).
 * Safe in a signal handler. Only its thread may use it, with signals blocked. */
#pragma once

#include "preload/sample/index.h"
#include "preload/sample/store.h"
#include "preload/sample/walk.h"

/* Once stacks have used their share, the rest still keeps each sample's innermost frame. */
enum { MAX_TREE_NODES = 390000, MAX_STACK_NODES = 330000 };

struct tree_node {
    struct node_record *record; /* NULL if there was no room. */
    uint32_t number;
};

struct tree {
    uint32_t owner;
    uint32_t root; /* The node below which stacks are added. */
    struct record_list nodes;
    struct index index;
    /* The last stack, outermost first. The next one mostly starts alike, and skips those look-ups. */
    uint32_t path_depth;
    struct {
        uint64_t offset;
        uint32_t module, number;
    } path[MAX_FRAMES + 1];
};

void tree_reset(struct tree *tree, uint32_t owner);
struct tree_node tree_child(struct tree *tree, uint32_t parent, struct frame frame);

/* The same within the share of stacks. */
struct tree_node tree_stack_child(struct tree *tree, uint32_t parent, struct frame frame);

static inline void tree_set_root(struct tree *tree, uint32_t root)
{
    if (root != tree->root)
        tree->path_depth = 0;
    tree->root = root;
}

/* Returns the node of the innermost frame. Changes `stack->end` if only that frame had room. */
struct tree_node tree_add_stack(struct tree *tree, struct call_stack *stack);
