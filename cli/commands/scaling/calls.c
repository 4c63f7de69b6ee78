#include "cli/commands/scaling/calls.h"

#include <string.h>

#include "cli/commands/scaling/serial.h"
#include "cli/findings/rules.h"
#include "cli/model/names.h"
#include "cli/views/views.h"
#include "common/text.h"

static bool is_outside_phase(const char *call)
{
    return starts_with(call, "MPI_Init") || starts_with(call, "MPI_Finalize") ||
           starts_with(call, "MPI_Session_");
}

/* How long the ranks wait for the busiest one over the whole run, summed. */
static double imbalance_s(const struct model *model)
{
    SCOPED_TABLE ranks = build_view(find_view("ranks"), &(struct view_request){model});
    double most_s = 0, sum_s = 0, count = 0;

    for (size_t row = 0; row < table_rows(&ranks); row++) {
        struct cell compute_s = table_cell(&ranks, row, "compute_s");
        most_s = fmax(most_s, cell_number(compute_s));
        sum_s += cell_number(compute_s);
        count += compute_s.kind != CELL_EMPTY;
    }
    return count * most_s - sum_s;
}

static double known_wait_s(const struct table *sites, size_t row)
{
    return is_outside_phase(table_cell(sites, row, "call").text) ? 0 : table_number(sites, row, "wait_s");
}

/* What the ranks spend at a site beyond the quickest of them. */
static double spread_s(const struct table *sites, size_t row, uint32_t ranks)
{
    if (starts_with(table_cell(sites, row, "call").text, "MPI_Init"))
        return 0;
    return fmax(table_number(sites, row, "time_s") - ranks * table_number(sites, row, "rank_min_s"), 0);
}

/* Each site's waiting. Its own figure is too low where every call waited, so the imbalance that those
 * figures leave unexplained goes to the sites where the ranks differ. */
static double *find_waits(const struct ledger *ledger, const struct table *sites)
{
    double *waits_s = allocate(table_rows(sites), sizeof *waits_s);
    double unexplained_s = imbalance_s(ledger->model), room_s = 0;

    for (size_t row = 0; row < table_rows(sites); row++) {
        unexplained_s -= known_wait_s(sites, row);
        room_s += waits_s[row] =
            fmax(spread_s(sites, row, ledger->workers->seen_ranks) - known_wait_s(sites, row), 0);
    }
    double share = room_s > 0 ? fmin(fmax(unexplained_s / room_s, 0), 1) : 0;
    for (size_t row = 0; row < table_rows(sites); row++)
        waits_s[row] = known_wait_s(sites, row) + share * waits_s[row];
    return waits_s;
}

/* The entries of one call from one function. */
struct caller {
    VECTOR(uint32_t) entries;
    double sampled_s;
};

struct callers {
    VECTOR(struct caller) list;
    struct map by_names;
    struct map heaviest_nodes; /* By a function's name. */
};

static struct caller *caller_of(struct callers *callers, const char *call, const char *function)
{
    uint32_t *slot = map_slot(&callers->by_names, hash_string(0, call), hash_string(0, function));

    if (*slot >= callers->list.count)
        *slot = PUSH(callers->list, {0});
    return &callers->list.items[*slot];
}

static struct callers find_callers(const struct ledger *ledger)
{
    const struct model *model = ledger->model;
    const struct node *nodes = model->nodes.items;
    struct callers callers = {0};

    for (uint32_t i = 1; i < model->nodes.count; i++) {
        uint32_t *heaviest =
            map_slot(&callers.heaviest_nodes, hash_string(0, node_function(model, i)->name), 0);
        *heaviest = *heaviest == NOT_FOUND || nodes[i].total > nodes[*heaviest].total ? i : *heaviest;
        if (node_function(model, i)->kind != FRAME_CALL || !nodes[i].parent ||
            ledger->entries.items[i].sampled_s <= 0)
            continue;
        struct caller *caller =
            caller_of(&callers, node_function(model, i)->name, node_function(model, nodes[i].parent)->name);
        PUSH(caller->entries, i);
        caller->sampled_s += ledger->entries.items[i].sampled_s;
    }
    return callers;
}

/* A site's time is split over the paths to it as its samples are. Without any it goes below its function. */
static void book_site(struct ledger *ledger, struct callers *callers, const char *call, const char *function,
                      double time_s, double wait_s)
{
    struct caller *caller = caller_of(callers, call, function);

    if (!caller->entries.count) {
        uint32_t node = map_find(&callers->heaviest_nodes, hash_string(0, function), 0);
        uint32_t entry =
            PUSH(ledger->entries, {node == NOT_FOUND ? 0 : node, intern(&ledger->strings, call)});
        PUSH(caller->entries, entry);
    }
    FOR_EACH (index, caller->entries) {
        struct entry *entry = &ledger->entries.items[*index];
        double share = caller->sampled_s > 0 ? entry->sampled_s / caller->sampled_s : 1;
        entry->time_s[CAUSE_IMBALANCE] += share * wait_s;
        entry->time_s[is_outside_phase(call) ? CAUSE_STARTUP : CAUSE_COMMUNICATION] +=
            share * (time_s - wait_s);
    }
}

struct leaders {
    double ready_s, queue_s, asleep_s;
};

/* Wall samples have all of a thread's time already. */
static struct leaders sum_leaders(const struct ledger *ledger)
{
    const struct model *model = ledger->model;
    struct leaders sum = {0};

    for (size_t i = 0; i < model->threads.count && !measures_wall_time(model); i++) {
        const struct thread *thread = &model->threads.items[i];
        if (ledger->workers->roles[i] != ROLE_LEADER)
            continue;
        sum.ready_s += ready_s(thread);
        sum.queue_s += likely_queue_s(thread);
        sum.asleep_s += fmax(thread->wall_s - ready_s(thread), 0);
    }
    return sum;
}

static bool is_call(const struct ledger *ledger, const struct entry *entry)
{
    return entry->leaf || (entry->node && node_function(ledger->model, entry->node)->kind == FRAME_CALL);
}

/* What a call's clock has beyond its samples. */
static double unseen_s(const struct entry *call)
{
    return entry_time_s(call) - call->sampled_s;
}

static double take_remainder(struct ledger *ledger, enum remainder remainder, double wanted_s)
{
    const struct model *model = ledger->model;
    uint32_t node =
        map_find(&model->node_index, 0, inner_function(model, model->remainder_places[remainder]));
    double taken_s = node == NOT_FOUND ? 0 : take(&ledger->entries.items[node].leading_s, wanted_s);

    if (taken_s > 0)
        ledger->entries.items[node].time_s[CAUSE_WORK] -= taken_s;
    return taken_s;
}

/* What is left over is the error of sampling, which the other samples have in reverse. */
static void correct_samples(struct ledger *ledger, double error_s)
{
    double code_s = 0;

    FOR_EACH (entry, ledger->entries)
        code_s += entry->time_s[CAUSE_WORK];
    double factor = code_s > 0 ? fmax(1 - error_s / code_s, 0) : 1;
    FOR_EACH (entry, ledger->entries) {
        entry->time_s[CAUSE_WORK] *= factor;
        entry->leading_s *= factor;
    }
}

/* The calls' unseen time is in other rows too, and must count once. Starting up mostly sleeps, and later
 * calls spin or copy in the kernel. Time without a CPU stays in its own row, and comes off the calls. */
static void settle(struct ledger *ledger)
{
    struct leaders leaders = sum_leaders(ledger);
    double more_s = 0, outside_s = 0, inside_s = 0, weights_s = 0;

    FOR_EACH (entry, ledger->entries) {
        if (!is_call(ledger, entry))
            continue;
        more_s += unseen_s(entry);
        outside_s += entry->time_s[CAUSE_STARTUP] > 0 ? unseen_s(entry) : 0;
        inside_s += entry->time_s[CAUSE_STARTUP] > 0 ? 0 : entry_time_s(entry);
    }
    double slept_s = take(&leaders.asleep_s, outside_s), awake = outside_s > 0 ? 1 - slept_s / outside_s : 1,
           queued_share = leaders.queue_s > 0 ? leaders.queue_s / leaders.ready_s : 0;
    more_s -= slept_s;
    double queued_s = take(&leaders.queue_s, fmin(more_s, queued_share * inside_s));
    more_s -= take_remainder(ledger, REMAINDER_KERNEL, more_s - queued_s);
    more_s -= take_remainder(ledger, REMAINDER_UNSAMPLED, more_s - queued_s);
    queued_s += take(&leaders.queue_s, more_s - queued_s);
    more_s -= take(&leaders.asleep_s, more_s - queued_s);
    FOR_EACH (entry, ledger->entries)
        if (is_call(ledger, entry))
            weights_s += fmax(unseen_s(entry), 0) * (entry->time_s[CAUSE_STARTUP] > 0 ? awake : 1);
    FOR_EACH (entry, ledger->entries) {
        if (!is_call(ledger, entry) || unseen_s(entry) <= 0 || weights_s <= 0)
            continue;
        double off_s = fmin(queued_s / weights_s, 1) * unseen_s(entry) *
                       (entry->time_s[CAUSE_STARTUP] > 0 ? awake : 1),
               factor = 1 - off_s / entry_time_s(entry);
        ledger->queued_waits_s += (1 - factor) * entry->time_s[CAUSE_IMBALANCE];
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            entry->time_s[cause] *= factor;
    }
    correct_samples(ledger, more_s - queued_s);
}

void book_calls(struct ledger *ledger, const bool *is_parallel)
{
    const struct model *model = ledger->model;
    SCOPED_TABLE sites = build_view(find_view("mpi-sites"), &(struct view_request){model});

    /* Buckets cannot tell which samples fell inside a call. */
    if (!table_rows(&sites) || !has_totals(model))
        return;
    SCOPED double *waits_s = find_waits(ledger, &sites);
    struct callers callers = find_callers(ledger);

    FOR_EACH (entry, ledger->entries)
        if (is_call(ledger, entry))
            entry->time_s[CAUSE_WORK] = entry->leading_s = 0;
    for (size_t row = 0; row < table_rows(&sites); row++)
        book_site(ledger, &callers, table_cell(&sites, row, "call").text,
                  cell_string(table_cell(&sites, row, "function")), table_number(&sites, row, "time_s"),
                  waits_s[row]);
    settle(ledger);
    FOR_EACH (entry, ledger->entries) {
        if (!is_call(ledger, entry))
            continue;
        entry->alone_s = is_parallel[entry->node] ? 0 : entry_time_s(entry);
        entry->sampled_s = 0;
    }
    FOR_EACH (caller, callers.list)
        free(caller->entries.items);
    free(callers.list.items);
    map_free(&callers.by_names);
    map_free(&callers.heaviest_nodes);
}

/* Nothing says which call waited for what, so the one whose waiting is nearest to the claim pays first. */
static double collect_waits(struct ledger *ledger, double claim_s)
{
    SCOPED VECTOR(struct entry *) waiting = {0};
    double paid_s = 0;

    FOR_EACH (entry, ledger->entries)
        if (entry->time_s[CAUSE_IMBALANCE] > 0)
            PUSH(waiting, entry);
    while (waiting.count && paid_s < claim_s) {
        struct entry **nearest = waiting.items;
        FOR_EACH (entry, waiting)
            if (fabs((*entry)->time_s[CAUSE_IMBALANCE] - (claim_s - paid_s)) <
                fabs((*nearest)->time_s[CAUSE_IMBALANCE] - (claim_s - paid_s)))
                nearest = entry;
        double taken_s = take(&(*nearest)->time_s[CAUSE_IMBALANCE], claim_s - paid_s);
        take(&(*nearest)->alone_s, taken_s);
        paid_s += taken_s;
        *nearest = waiting.items[--waiting.count];
    }
    return paid_s;
}

void charge_serial_ranks(struct ledger *ledger)
{
    uint32_t others = ledger->workers->seen_ranks - 1;
    SCOPED double *shares = find_solo_shares(ledger, NULL);
    struct entry *entries = ledger->entries.items;
    double solo_s = 0;

    for (size_t i = 1; i < ledger->model->nodes.count; i++)
        solo_s += shares[i] * entries[i].leading_s;
    if (solo_s <= 0)
        return;
    /* The others also wait while the serial rank has no CPU, which goes to that row. And a rank that spins is
     * without a CPU for a part of its wait, and loses nothing more by that. */
    struct leaders leaders = sum_leaders(ledger);
    double stretch =
               leaders.ready_s > leaders.queue_s ? leaders.ready_s / (leaders.ready_s - leaders.queue_s) : 1,
           claim_s = others * solo_s * stretch, waits_s = ledger->queued_waits_s;
    FOR_EACH (entry, ledger->entries)
        waits_s += entry->time_s[CAUSE_IMBALANCE];
    double queued_s = waits_s > 0 ? ledger->queued_waits_s * fmin(claim_s / waits_s, 1) : 0,
           collected_s = collect_waits(ledger, claim_s - queued_s),
           paid_s = fmin(queued_s + collected_s, others * solo_s);
    ledger->excused_s = paid_s - collected_s;
    for (size_t i = 1; i < ledger->model->nodes.count; i++) {
        double wait_s = paid_s * shares[i] * entries[i].leading_s / solo_s;
        entries[i].time_s[CAUSE_SERIAL] += wait_s;
        entries[i].alone_s += wait_s;
    }
}
