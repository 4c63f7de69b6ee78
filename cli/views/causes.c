#include "cli/views/causes.h"

#include <string.h>

#include "cli/base/terminal.h"
#include "cli/model/bystanders.h"
#include "cli/model/classify.h"
#include "cli/model/names.h"

static int compare_causes(const void *left, const void *right)
{
    const struct leaf_cause *a = left, *b = right;

    return COMPARE(b->weight, a->weight);
}

/* A call that the library timed is named with its caller, as one of libc is. */
static bool is_called_for_others(const struct function *function)
{
    return function->is_system || function->kind == FRAME_CALL || function->kind == FRAME_RUNTIME ||
           function->kind == FRAME_MARK;
}

/* Of the system code in between, the outermost function is the one that the reader finds in the source. */
struct leaf_cause cause_at(const struct model *model, uint32_t node)
{
    struct leaf_cause cause = {NOT_FOUND, NOT_FOUND};

    for (; node && cause.function == NOT_FOUND; node = model->nodes.items[node].parent) {
        uint32_t index = model->nodes.items[node].function;
        const struct function *function = &model->functions.items[index];
        if (is_remainder(function))
            continue;
        if (!is_called_for_others(function))
            cause = (struct leaf_cause){index, cause.call, .node = node};
        else if (cause.call == NOT_FOUND || (model->functions.items[cause.call].kind != FRAME_MARK &&
                                             function->kind == FRAME_NATIVE && !strstr(function->name, "::")))
            cause.call = index;
    }
    return cause;
}

cause_list causes_of(const struct model *model, uint32_t leaf_function)
{
    cause_list causes = {0};
    SCOPED struct map index = {0};

    FOR_EACH (node, model->nodes) {
        if (node->function != leaf_function || !node->parent || node->self <= 0)
            continue;
        struct leaf_cause cause = cause_at(model, node->parent);
        uint32_t *slot = map_slot(&index, cause.function, cause.call);
        if (*slot >= causes.count)
            *slot = PUSH(causes, cause);
        causes.items[*slot].weight += node->self;
    }
    SORT(causes, compare_causes);
    return causes;
}

cause_list causes_by_category(const struct model *model)
{
    cause_list causes = {0};
    SCOPED struct map index = {0};

    FOR_EACH (stay, model->stays) {
        struct leaf_cause cause = cause_at(model, stay->node);
        if (stay->leaf == LEAF_QUEUED || cause.function == NOT_FOUND)
            continue;
        cause.call = NOT_FOUND;
        cause.category = category_of(model, stay->node, stay->leaf, stay->kind);
        uint32_t *slot = map_slot(&index, cause.function, cause.category);
        if (*slot >= causes.count)
            *slot = PUSH(causes, cause);
        causes.items[*slot].weight += counted_seconds(model, stay, cause.category);
    }
    SORT(causes, compare_causes);
    return causes;
}

char *describe_cause(const struct model *model, const struct leaf_cause *cause, int width)
{
    if (cause->call == NOT_FOUND || cause->function == NOT_FOUND)
        return shorten_name(function_name(model, cause->call == NOT_FOUND ? cause->function : cause->call),
                            width);
    const char *name = function_name(model, cause->call);
    SCOPED char *call = shorten_name(strcmp(name, PAGE_FAULT_NAME) == 0 ? "page faults" : name, width / 2);
    SCOPED char *caller =
        shorten_name(function_name(model, cause->function), width - display_width(call) - 2);

    return format_string("%s: %s", caller, call);
}
