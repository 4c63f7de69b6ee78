#include "cli/commands/scaling/serial.h"

#include <math.h>
#include <string.h>

#include "cli/symbols/spelling.h"

static bool is_outlined(const struct function *function)
{
    SCOPED char *holder = without_outlining(function->name);

    return strcmp(holder, function->name) != 0;
}

/* Threads without a runtime have stacks of their own. The leader joins them in the outermost function that
 * is on both. */
static bool *find_meeting_functions(const struct ledger *ledger)
{
    const struct model *model = ledger->model;
    SCOPED bool *is_leaders = allocate(model->functions.count, sizeof *is_leaders),
                *is_past = allocate(model->nodes.count, sizeof *is_past);
    bool *is_meeting = allocate(model->functions.count, sizeof *is_meeting);

    for (uint32_t i = 1; i < model->nodes.count; i++)
        is_leaders[model->nodes.items[i].function] |= ledger->is_led[i];
    for (uint32_t i = 1; i < model->nodes.count; i++) {
        const struct node *node = &model->nodes.items[i];
        const struct function *function = node_function(model, i);
        bool meets = !ledger->is_led[i] && is_leaders[node->function] && is_one_function(function) &&
                     !function->is_system;
        is_meeting[node->function] |= meets && !is_past[node->parent];
        is_past[i] = meets || is_past[node->parent];
    }
    return is_meeting;
}

bool *find_parallel_nodes(const struct ledger *ledger)
{
    const struct model *model = ledger->model;
    bool *is_parallel = allocate(model->nodes.count, sizeof *is_parallel);
    SCOPED bool *is_entry = find_meeting_functions(ledger);

    if (!ledger->workers->leader_joins)
        return is_parallel;
    for (size_t i = 0; ledger->workers->has_runtime && i < model->functions.count; i++)
        is_entry[i] = is_outlined(&model->functions.items[i]);
    FOR_EACH (charge, model->charges)
        is_parallel[charge->node] |= charge->node && role_of(ledger, charge) == ROLE_MEMBER;
    for (uint32_t i = 1; i < model->nodes.count; i++)
        is_parallel[i] |=
            is_parallel[model->nodes.items[i].parent] || is_entry[model->nodes.items[i].function];
    return is_parallel;
}

/* A sum that knows its largest contributor's part. Each contributor's weights must come in one go. */
struct split {
    uint32_t owner, largest_owner; /* The latest and the largest, counting from 1. */
    bool is_shared;
    double sum, latest, largest;
    uint64_t samples;
};

static void add_to_split(struct split *split, uint32_t owner, const struct charge *charge)
{
    split->is_shared |= split->owner && split->owner != owner + 1;
    split->latest = (split->owner == owner + 1 ? split->latest : 0) + charge->weight;
    split->largest_owner = split->latest >= split->largest ? owner + 1 : split->largest_owner;
    split->largest = fmax(split->largest, split->latest);
    split->owner = owner + 1;
    split->sum += charge->weight;
    split->samples += charge->samples;
}

/* Whether an even split would put so many samples on one worker less than once in a hundred times. */
static bool is_beyond_chance(uint64_t samples, uint32_t workers)
{
    return pow(workers, (double)samples - 1) > 100;
}

/* Nearly all of a node's own samples are one worker's, or all of those in a subtree around it. */
static bool *find_solo_nodes(const struct model *model, struct split *splits, uint32_t workers)
{
    const double nearly_all = 0.95;
    bool *is_solo = allocate(model->nodes.count, sizeof *is_solo);
    SCOPED bool *is_in_solo = allocate(model->nodes.count, sizeof *is_in_solo);

    for (uint32_t i = 1; i < model->nodes.count; i++)
        is_solo[i] =
            splits[i].largest >= nearly_all * splits[i].sum && is_beyond_chance(splits[i].samples, workers);
    for (size_t i = model->nodes.count - 1; i > 0; i--) {
        struct split *parent = &splits[model->nodes.items[i].parent];
        parent->is_shared |=
            splits[i].is_shared || (parent->owner && splits[i].owner && parent->owner != splits[i].owner);
        parent->owner = parent->owner ? parent->owner : splits[i].owner;
        parent->samples += splits[i].samples;
    }
    for (uint32_t i = 1; i < model->nodes.count; i++) {
        is_in_solo[i] = is_in_solo[model->nodes.items[i].parent] ||
                        (!splits[i].is_shared && is_beyond_chance(splits[i].samples, workers));
        is_solo[i] = (is_solo[i] || is_in_solo[i]) && splits[i].sum > 0;
    }
    return is_solo;
}

/* Workers that each run code of their own, as different kernels of one FFT, do so side by side. So only what
 * one has beyond the others counts. */
double *find_solo_shares(const struct ledger *ledger, const bool *is_parallel)
{
    const struct model *model = ledger->model;
    uint32_t workers = is_parallel ? ledger->workers->seen_count : ledger->workers->seen_ranks;
    SCOPED struct split *splits = allocate(model->nodes.count, sizeof *splits);
    SCOPED double *own_s = allocate(1 + max_u64(model->threads.count, model->processes.count), sizeof *own_s);
    double *shares = allocate(model->nodes.count, sizeof *shares), all_s = 0;

    FOR_EACH (charge, model->charges)
        if (charge->thread != NOT_FOUND && role_of(ledger, charge) != ROLE_HELPER && charge->node &&
            is_one_function(node_function(model, charge->node)) &&
            (!is_parallel || is_parallel[charge->node]))
            add_to_split(&splits[charge->node], is_parallel ? charge->thread : charge->process, charge);
    SCOPED bool *is_solo = find_solo_nodes(model, splits, workers);
    for (uint32_t i = 1; i < model->nodes.count; i++) {
        own_s[splits[i].largest_owner] += is_solo[i] ? splits[i].largest : 0;
        all_s += is_solo[i] ? splits[i].largest : 0;
    }
    for (uint32_t i = 1; i < model->nodes.count; i++) {
        double mine_s = own_s[splits[i].largest_owner];
        shares[i] = is_solo[i] ? fmax(1 - (all_s - mine_s) / (workers - 1) / mine_s, 0) : 0;
    }
    return shares;
}

void find_uneven_function(struct ledger *ledger)
{
    const double deviations = 3;
    const struct model *model = ledger->model;
    SCOPED struct split *splits = allocate(model->functions.count, sizeof *splits);

    ledger->uneven_function = NOT_FOUND;
    FOR_EACH (charge, model->charges)
        if (charge->thread != NOT_FOUND && role_of(ledger, charge) != ROLE_HELPER && charge->node &&
            ledger->entries.items[charge->node].time_s[CAUSE_SERIAL] <= 0)
            add_to_split(&splits[model->nodes.items[charge->node].owner], charge->thread, charge);
    for (uint32_t i = 0; i < model->functions.count; i++) {
        double mean_s = splits[i].sum / ledger->workers->seen_count, excess_s = splits[i].largest - mean_s;
        if (is_one_function(&model->functions.items[i]) && excess_s > ledger->uneven_s &&
            excess_s > deviations * sqrt(model->metric.period * mean_s / 2)) {
            ledger->uneven_function = i;
            ledger->uneven_s = excess_s;
        }
    }
}
