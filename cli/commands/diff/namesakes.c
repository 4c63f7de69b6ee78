/* Functions of one name are paired by the ends of their origins, since two builds may be of different
 * folders. */
#include <string.h>

#include "cli/commands/diff/match.h"

/* All that one side has of one function of the source. */
struct namesake {
    enum side side;
    struct origin origin;
    struct namesake *partner;
    bool is_pooled; /* It cannot be told which of the other side's it is. */
    uint32_t row;
};

typedef VECTOR(struct namesake) namesake_list;

static struct namesake *find_namesake(const namesake_list *list, enum side side, const char *file)
{
    FOR_EACH (namesake, *list)
        if (namesake->side == side && namesake->origin.file == file)
            return namesake;
    return NULL;
}

/* 0 if they cannot be one function. */
static uint32_t likeness(const struct namesake *a, const struct namesake *b, bool is_rebuilt)
{
    const char *x = a->origin.file, *y = b->origin.file;

    if (x && y ? strcmp(x, y) == 0 : x == y)
        return UINT32_MAX;
    uint32_t parts = count_shared_parts(x, y);
    return is_rebuilt && parts >= max_u64(a->origin.parts, b->origin.parts) ? parts : 0;
}

/* NULL if none is alike, or two are equally so. */
static struct namesake *find_likest(const namesake_list *list, const struct namesake *own, bool is_rebuilt)
{
    struct namesake *likest = NULL;
    uint32_t most = 0;

    FOR_EACH (other, *list) {
        uint32_t parts = other->side == own->side ? 0 : likeness(own, other, is_rebuilt);
        likest = parts > most ? other : parts == most ? NULL : likest;
        most = max_u64(most, parts);
    }
    return likest;
}

enum knowledge { KNOWS_NOTHING = 1, KNOWS_OBJECT = 2, KNOWS_PATH = 4 };

static enum knowledge knowledge_of(const char *file)
{
    return !file ? KNOWS_NOTHING : strchr(file, '/') ? KNOWS_PATH : KNOWS_OBJECT;
}

/* What is left over on both sides is compared as one if the sides know different things, as when only one has
 * debug information. So is a lone function that has moved to another file. */
static void pool_leftovers(namesake_list *list, bool is_rebuilt)
{
    unsigned knowledge[SIDES] = {0};
    bool has_moved = is_rebuilt && list->count == SIDES;

    FOR_EACH (namesake, *list) {
        knowledge[namesake->side] |= namesake->partner ? 0 : knowledge_of(namesake->origin.file);
        has_moved &= !namesake->origin.parts;
    }
    FOR_EACH (namesake, *list)
        namesake->is_pooled = !namesake->partner && knowledge[BEFORE] && knowledge[AFTER] &&
                              (has_moved || knowledge[BEFORE] != knowledge[AFTER]);
}

static struct origin origin_to_show(const namesake_list *list, const struct namesake *own)
{
    struct origin origin = own->origin;

    origin.parts = max_u64(origin.parts, own->partner ? own->partner->origin.parts : 0);
    FOR_EACH (other, *list)
        if (other != own && other != own->partner && (other->side == AFTER || !other->partner))
            origin.parts = max_u64(origin.parts, 1 + count_shared_parts(origin.file, other->origin.file));
    return own->is_pooled ? (struct origin){0} : origin;
}

static void give_rows(struct match *match, uint32_t index, namesake_list *list)
{
    struct matched_function shared = match->functions.items[index];
    bool is_rebuilt = match->families.items[shared.family].is_rebuilt;

    FOR_EACH (namesake, *list) {
        struct namesake *likest = find_likest(list, namesake, is_rebuilt);
        namesake->partner = likest && find_likest(list, likest, is_rebuilt) == namesake ? likest : NULL;
    }
    pool_leftovers(list, is_rebuilt);
    shared.is_in[BEFORE] = shared.is_in[AFTER] = false;
    match->functions.items[index] = shared;
    FOR_EACH (namesake, *list) {
        if (namesake->side == BEFORE && namesake->partner)
            continue;
        struct origin origin = origin_to_show(list, namesake);
        struct matched_function own = shared;
        own.name = intern_and_free(&match->strings, name_with_origin(shared.name, origin));
        namesake->row = own.name == shared.name ? index : PUSH(match->functions, own);
        if (namesake->partner)
            namesake->partner->row = namesake->row;
    }
    FOR_EACH (namesake, *list)
        match->functions.items[namesake->row].is_in[namesake->side] = true;
}

void match_split_namesakes(struct match *match)
{
    size_t count = match->functions.count;
    SCOPED namesake_list *lists = allocate(count, sizeof *lists);

    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct model *model = match->models[side];
        for (size_t i = 0; i < model->functions.count; i++) {
            namesake_list *list = &lists[match->row_of[side][i]];
            struct origin origin = model->functions.items[i].origin;
            struct namesake *known = find_namesake(list, side, origin.file);
            if (known)
                known->origin.parts = max_u64(known->origin.parts, origin.parts);
            else
                PUSH(*list, {side, origin, .row = match->row_of[side][i]});
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (!match->functions.items[i].is_made_up)
            give_rows(match, i, &lists[i]);
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct model *model = match->models[side];
        for (size_t i = 0; i < model->functions.count; i++)
            match->row_of[side][i] =
                find_namesake(&lists[match->row_of[side][i]], side, model->functions.items[i].origin.file)
                    ->row;
    }
    for (size_t i = 0; i < count; i++)
        free(lists[i].items);
}
