#include "preload/sample/record.h"

#include "preload/sample/hooks.h"

void record_root(struct sampled_thread *thread)
{
    tree_set_root(&thread->tree, subjects_find_root(thread));
}

struct tree_node record_stack(struct sampled_thread *thread, struct cursor *cursor)
{
    subjects_walk_stack(thread, cursor);
    record_root(thread);
    return tree_add_stack(&thread->tree, &thread->call_stack);
}

struct tree_node record_pause(struct sampled_thread *thread)
{
    return tree_child(&thread->tree, 0, (struct frame){MARK_PAUSED, MODULE_MARK});
}
