#include "cli/export/call_graph.h"

#include "cli/load/names.h"
#include "cli/load/tree.h"

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;

    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->callee, b->callee);
}

call_list list_calls(const struct model *model)
{
    call_list calls = {0};

    if (model->method.mode == MODE_PROFIL)
        return calls;
    const struct node *nodes = model->nodes.items;
    SCOPED bool *is_outermost = tree_find_outermost(model);
    SCOPED uint32_t *call_of_node = allocate(model->nodes.count, sizeof *call_of_node);
    SCOPED uint32_t *on_stack = allocate(model->nodes.count, sizeof *on_stack);
    struct map index = {0};

    for (uint32_t previous = 0, at = 0; (at = tree_next(&model->nodes, at, false));) {
        const struct node *node = &nodes[at];
        if (node->total <= 0)
            continue;
        for (; previous != node->parent; previous = nodes[previous].parent)
            on_stack[call_of_node[previous]]--;
        previous = at;
        uint32_t *slot = map_slot(&index, nodes[node->parent].function, node->function);
        if (*slot >= calls.count)
            *slot = PUSH(calls, {nodes[node->parent].function, node->function});
        call_of_node[at] = *slot;
        if (on_stack[*slot]++ == 0)
            calls.items[*slot].total += node->total;
        if (is_outermost[at])
            calls.items[*slot].entering += node->total;
    }
    map_free(&index);
    SORT(calls, compare_calls);
    return calls;
}

const char **find_function_files(const struct model *model)
{
    const char **files = allocate(model->functions.count, sizeof *files);
    SCOPED uint64_t *offsets = allocate(model->functions.count, sizeof *offsets);

    for (uint32_t i = 0; i < model->places.count; i++) {
        uint32_t function = inner_function(model, i);
        if (files[function] && offsets[function] <= model->places.items[i].offset)
            continue;
        const char *file = place_line(model, i).file;
        if (file) {
            files[function] = file;
            offsets[function] = model->places.items[i].offset;
        }
    }
    return files;
}
