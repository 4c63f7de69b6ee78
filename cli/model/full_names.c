#include "cli/model/full_names.h"

#include <string.h>

#include "cli/model/names.h"
#include "cli/symbols/spelling.h"

static const char *bare_name(const struct model *model, uint32_t function)
{
    return model->functions.items[function].bare_name;
}

static uint64_t home_of(const struct function *function)
{
    return hash_mix(function->module, (uintptr_t)function->origin.file);
}

static bool has_code_in(const struct model *model, uint32_t function, const char *file)
{
    for (uint32_t i = 0; file && i < model->places.count; i++)
        if (inner_function(model, i) == function && place_line(model, i).file == file)
            return true;
    return false;
}

/* In a scope, the same last name may be another class's member, so the file has to agree as well. */
static bool is_twin(const struct model *model, uint32_t bare, uint32_t full, const char *full_name)
{
    SCOPED char *scoped = spell(full_name, SPELLING_NO_ARGUMENTS);

    if (strcmp(scoped, bare_name(model, bare)) == 0)
        return true;
    for (uint32_t i = 0; i < model->places.count; i++)
        if (inner_function(model, i) == bare)
            return has_code_in(model, full, place_line(model, i).file);
    return false;
}

/* By module, origin and name, the functions that have no arguments in their name and are nowhere a real
 * frame. */
static struct map find_bare_inlined(const struct model *model)
{
    struct map bare = {0};

    for (uint32_t i = 0; i < model->functions.count; i++)
        if (model->functions.items[i].kind == FRAME_INLINED && !strchr(bare_name(model, i), '('))
            *map_slot(&bare, home_of(&model->functions.items[i]), hash_string(0, bare_name(model, i))) = i;
    return bare;
}

const char **find_full_names(const struct model *model, struct string_pool *strings)
{
    const char **names = allocate(model->functions.count, sizeof *names);
    SCOPED bool *has_several = allocate(model->functions.count, sizeof *has_several);
    SCOPED struct map bare = find_bare_inlined(model);

    for (uint32_t i = 0; bare.count && i < model->functions.count; i++) {
        if (!strchr(bare_name(model, i), '('))
            continue;
        SCOPED char *owner = without_outlining(bare_name(model, i)), *last = spell(owner, SPELLING_NO_SCOPE);
        uint32_t twin = map_find(&bare, home_of(&model->functions.items[i]), hash_string(0, last));
        if (twin == NOT_FOUND || !is_twin(model, twin, i, owner))
            continue;
        const char *name = intern_and_free(strings, spell(owner, SPELLING_SOURCE));
        has_several[twin] |= names[twin] && names[twin] != name;
        names[twin] = name;
    }
    for (uint32_t i = 0; i < model->functions.count; i++)
        names[i] = names[i] && !has_several[i] ? names[i] : bare_name(model, i);
    return names;
}
