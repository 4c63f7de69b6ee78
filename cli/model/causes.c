#include "cli/model/causes.h"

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

/* Of the system code in between, the outermost plain function is the one that the reader finds in the source.
 * Without a caller, the innermost says more than the one that started the thread. */
struct leaf_cause cause_at(const struct model *model, uint32_t node)
{
    struct leaf_cause cause = {NOT_FOUND, NOT_FOUND};
    uint32_t outermost = NOT_FOUND;

    for (; node; node = model->nodes.items[node].parent) {
        uint32_t index = model->nodes.items[node].function;
        const struct function *function = &model->functions.items[index];
        if (is_programs_own(function))
            return (struct leaf_cause){index, outermost, cause.is_fault, .node = node};
        if (function->kind == FRAME_MARK && strcmp(function->name, PAGE_FAULT_NAME) == 0)
            cause.is_fault = true;
        else if (is_remainder(function))
            continue;
        else if (cause.call == NOT_FOUND)
            cause.call = outermost = index;
        else if (function->kind == FRAME_CALL || function->kind == FRAME_RUNTIME ||
                 (function->kind == FRAME_NATIVE && !strstr(function->name, "::")))
            outermost = index;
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
        uint32_t *slot = map_slot(&index, cause.function, cause.is_fault ? UINT64_MAX : cause.call);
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
    const char *name = cause->is_fault            ? "page faults"
                       : cause->call == NOT_FOUND ? NULL
                                                  : function_name(model, cause->call);

    if (cause->function == NOT_FOUND || !name)
        return shorten_name(cause->function == NOT_FOUND ? name ?: "" : function_name(model, cause->function),
                            width);
    SCOPED char *call = shorten_name(name, width / 2);
    SCOPED char *caller =
        shorten_name(function_name(model, cause->function), width - display_width(call) - 2);

    return format_string("%s: %s", caller, call);
}
