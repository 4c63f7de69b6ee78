/* Call trees of functions: growing them, summing them and walking them. */
#pragma once

#include "cli/model/model.h"

uint32_t node_child(node_list *nodes, struct map *index, uint32_t parent, uint32_t function);

/* The model's node for a place below a parent, with its inlined functions. */
uint32_t tree_descend(struct model *model, uint32_t parent, uint32_t place);

/* Node 0 stands for a thread's unsampled time, which tree_finish places below its start routine. */
void tree_charge(struct model *model, struct charge charge);

/* Orders each node's children by falling importance. */
void tree_link(node_list *nodes);

/* The next node in depth-first order, or 0 at the end. */
uint32_t tree_next(const node_list *nodes, uint32_t node, bool skips_children);

/* The function that answers for a node's own time: its own, or for system code the program's that called it,
 * if there is one. */
uint32_t tree_blamed_function(const struct model *model, uint32_t node);

/* Marks the nodes that have no ancestor of the same function, so that recursion counts once. */
bool *tree_find_outermost(const struct model *model);

/* The same for nodes that count as one if they have the same key. Each node has a key below `key_count`. */
bool *tree_find_outermost_by(const struct model *model, const uint32_t *keys, size_t key_count);

/* Places the threads' unsampled time, and works out every total. */
void tree_finish(struct model *model);
