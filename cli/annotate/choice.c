#include "cli/annotate/choice.h"

#include <stdio.h>
#include <string.h>

#include "cli/base/fail.h"
#include "cli/base/shell.h"
#include "cli/base/terminal.h"
#include "cli/load/full_names.h"
#include "cli/load/names.h"
#include "cli/load/tree.h"
#include "cli/symbols/spelling.h"
#include "common/text.h"

static bool is_equal(const char *name, const char *typed)
{
    return strcmp(name, typed) == 0;
}

/* Solver::relax for physics::Solver::relax. */
static bool is_tail(const char *name, const char *typed)
{
    return ends_with(name, typed) && strlen(name) > strlen(typed) &&
           name[strlen(name) - strlen(typed) - 1] == ':';
}

static bool is_equal_but_for_case(const char *name, const char *typed)
{
    return strcasecmp(name, typed) == 0;
}

static bool is_part(const char *name, const char *typed)
{
    return strcasestr(name, typed);
}

/* The first rule that any function meets decides. */
static const struct rule {
    bool (*accepts)(const char *name, const char *typed);
    enum spelling spelling;
    bool joins_pieces;
} rules[] = {
    {is_equal, SPELLING_SOURCE, true},       {is_equal, SPELLING_FULL, false},
    {is_equal, SPELLING_SOURCE, false},      {is_equal, SPELLING_NO_ARGUMENTS, true},
    {is_equal, SPELLING_NO_TEMPLATES, true}, {is_tail, SPELLING_SOURCE, true},
    {is_tail, SPELLING_NO_TEMPLATES, true},  {is_equal_but_for_case, SPELLING_NO_SCOPE, true},
    {is_part, SPELLING_NO_TEMPLATES, true},  {is_part, SPELLING_FULL, true},
};

struct candidate {
    const char *name, *module;
    double self;
};

typedef VECTOR(struct candidate) candidate_list;

static bool is_eligible(const struct model *model, const struct function *function, const char *module)
{
    const char *own = module_name(model, function->module);

    return (function->self > 0 || function->total > 0) &&
           (!module || (own && (is_equal(own, module) ||
                                is_equal(model->modules.items[function->module].path, module))));
}

/* Adds it if it is new. The name is an interned one. */
static struct candidate *find_candidate(candidate_list *candidates, struct map *index, const char *name,
                                        const char *module)
{
    uint32_t *slot = map_slot(index, (uintptr_t)name, module ? hash_string(0, module) : 0);

    if (*slot >= candidates->count)
        *slot = PUSH(*candidates, {name, module, 0});
    return &candidates->items[*slot];
}

static candidate_list apply_rule(struct model *model, const char **names, const struct rule *rule,
                                 const char *typed, const char *module, bool *is_chosen)
{
    candidate_list candidates = {0};
    struct map index = {0};

    FOR_EACH (function, model->functions) {
        if (!is_eligible(model, function, module))
            continue;
        const char *full = names[function - model->functions.items];
        SCOPED char *owner = rule->joins_pieces ? without_outlining(full) : copy_string(full);
        SCOPED char *spelt = spell(owner, rule->spelling);
        if (!rule->accepts(spelt, typed))
            continue;
        const char *name = intern_and_free(
            &model->strings, spell(owner, rule->joins_pieces ? SPELLING_SOURCE : rule->spelling));
        find_candidate(&candidates, &index, name, module_name(model, function->module))->self +=
            function->self;
        is_chosen[function - model->functions.items] = true;
    }
    map_free(&index);
    return candidates;
}

static int compare_candidates(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)b)->self, ((const struct candidate *)a)->self);
}

static _Noreturn void fail_as_ambiguous(const struct model *model, const char *typed,
                                        candidate_list candidates)
{
    enum { MAX_LISTED = 15 };

    SORT(candidates, compare_candidates);
    warn_user("'%s' fits %zu functions. Give one of these names, and --module where two have the same:",
              typed, candidates.count);
    for (size_t i = 0; i < min_u64(candidates.count, MAX_LISTED); i++) {
        const struct candidate *candidate = &candidates.items[i];
        SCOPED char *line =
            format_string("%6.1f%%  %s%s%s", 100 * candidate->self / model->total, candidate->name,
                          candidate->module ? "  in " : "", candidate->module ? candidate->module : "");
        print_safely(stderr, line);
        fputc('\n', stderr);
    }
    if (candidates.count > MAX_LISTED)
        fprintf(stderr, "(%zu more)\n", candidates.count - MAX_LISTED);
    exit(failure_status);
}

static _Noreturn void fail_as_unknown(const struct model *model, const char *typed, const char *module)
{
    struct suggestion suggestion = {.typed = typed};
    SCOPED char *folder = typed_path(model->folder);

    FOR_EACH (function, model->functions) {
        for (enum spelling spelling = SPELLING_SOURCE;
             is_eligible(model, function, module) && spelling < SPELLING_COUNT; spelling++) {
            SCOPED char *owner = without_outlining(function->name), *spelt = spell(owner, spelling);
            suggestion_consider(&suggestion, spelt);
        }
    }
    fail("no function with samples%s%s is named '%s'.%s 'hotbin report %s' lists the functions.",
         module ? " in " : "", module ? module : "", typed, suggestion_sentence(&suggestion, ""), folder);
}

struct choice choose_function(struct model *model, const char *typed, const char *module)
{
    bool *is_chosen = allocate(model->functions.count, sizeof *is_chosen);
    SCOPED const char **names = find_full_names(model, &model->strings);

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        candidate_list candidates = apply_rule(model, names, &rules[i], typed, module, is_chosen);
        if (candidates.count > 1)
            fail_as_ambiguous(model, typed, candidates);
        if (!candidates.count)
            continue;
        struct choice choice = {candidates.items[0].name, candidates.items[0].module, is_chosen};
        free(candidates.items);
        return choice;
    }
    fail_as_unknown(model, typed, module);
}

/* An OpenMP body counts for the function that holds it, as in the listing. */
struct choice choose_hottest_function(struct model *model, const char *module)
{
    SCOPED const char **names = find_full_names(model, &model->strings);
    SCOPED double *blame = allocate(model->functions.count, sizeof *blame);
    candidate_list candidates = {0};
    struct map index = {0};

    for (uint32_t at = 1; at < model->nodes.count; at++) {
        const struct node *node = &model->nodes.items[at];
        if (node->self > 0)
            blame[module ? node->function : tree_blamed_function(model, at)] += node->self;
    }
    for (uint32_t i = 0; i < model->functions.count; i++) {
        const struct function *function = &model->functions.items[i];
        const char *own = module_name(model, function->module);
        if (blame[i] <= 0 || !own || !is_eligible(model, function, module))
            continue;
        SCOPED char *owner = without_outlining(names[i]);
        find_candidate(&candidates, &index, intern_and_free(&model->strings, spell(owner, SPELLING_SOURCE)),
                       own)
            ->self += blame[i];
    }
    map_free(&index);
    if (!candidates.count && module)
        fail("no module named '%s' has samples. 'hotbin report --view modules' lists those that have.",
             module);
    if (!candidates.count)
        fail("no sample fell in code that has lines or instructions. 'hotbin report' shows where the time "
             "went.");
    SORT(candidates, compare_candidates);
    struct candidate hottest = candidates.items[0];
    free(candidates.items);
    return choose_function(model, hottest.name, hottest.module);
}
