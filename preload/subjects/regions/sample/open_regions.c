#include "preload/subjects/subjects.h"

uint32_t open_regions_descend(struct tree *tree, uint32_t node, const uint32_t *labels, uint32_t depth)
{
    for (uint32_t i = 0; i < depth; i++) {
        struct tree_node child = labels[i]
                                     ? tree_stack_child(tree, node, (struct frame){labels[i], MODULE_REGION})
                                     : (struct tree_node){0};
        node = child.record ? child.number : node;
    }
    return node;
}

uint32_t open_regions_descend_own(struct sampled_thread *thread, uint32_t node)
{
    const struct region_state *own = &states_of(thread)->regions;

    return own->depth ? open_regions_descend(&thread->tree, node, own->labels, own->depth) : node;
}
