#include "preload/sample/record.h"

static uint32_t descend_regions(struct tree *tree, uint32_t node, const uint32_t *labels, uint32_t depth)
{
    for (uint32_t i = 0; i < depth; i++) {
        struct tree_node child = labels[i]
                                     ? tree_stack_child(tree, node, (struct frame){labels[i], MODULE_REGION})
                                     : (struct tree_node){0};
        node = child.record ? child.number : node;
    }
    return node;
}

void record_regions(struct sampled_thread *thread)
{
    struct team_link link = thread->team.link;
    uint32_t root = 0;

    /* An OpenMP worker is in the regions of the threads that opened its teams. */
    for (struct team_origin origin; team_origin_borrow(link, &origin); link = origin.outer) {
        root = descend_regions(&thread->tree, root, origin.regions, origin.region_depth);
        team_origin_return(link);
    }
    tree_set_root(&thread->tree,
                  descend_regions(&thread->tree, root, thread->regions.labels, thread->regions.depth));
}

struct tree_node record_stack(struct sampled_thread *thread, struct cursor cursor)
{
    walk_stack(cursor, thread->stack, &thread->call_stack);
    team_rewrite_stack(&thread->team, &thread->call_stack);
    record_regions(thread);
    return tree_add_stack(&thread->tree, &thread->call_stack);
}

struct tree_node record_pause(struct sampled_thread *thread)
{
    return tree_child(&thread->tree, 0, (struct frame){MARK_PAUSED, MODULE_MARK});
}
