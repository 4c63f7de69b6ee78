#include "cli/commands/scaling/bookkeeping.h"

#include <string.h>

#include "cli/commands/scaling/calls.h"
#include "cli/commands/scaling/leaves.h"
#include "cli/commands/scaling/serial.h"
#include "cli/findings/rules.h"
#include "cli/model/classify.h"
#include "cli/views/views.h"

#define TEAM_WAIT_NAME "[OpenMP wait]"

static uint32_t add_row(struct ledger *ledger, const char *name, enum cause cause, double time_s)
{
    uint32_t row = PUSH(ledger->entries, {.leaf = name});

    ledger->entries.items[row].time_s[cause] = time_s;
    return row;
}

static double booked_s(const struct ledger *ledger)
{
    double sum = 0;

    FOR_EACH (entry, ledger->entries)
        sum += entry_time_s(entry);
    return sum;
}

/* In a wall profile, the calls in which one thread sleeps until another has done something. */
static bool waits_for_peers(const struct model *model, uint32_t node)
{
    unsigned category = category_of(model, node, LEAF_COUNT, WAIT_NONE);

    return category == CATEGORY_IDLE || category == CATEGORY_CHILD;
}

/* Whether a thread spins or sleeps while it waits makes no difference here, so both start as idle time. */
static bool *find_idle_nodes(const struct model *model)
{
    bool *is_idle = allocate(model->nodes.count, sizeof *is_idle);

    for (uint32_t i = 1; i < model->nodes.count; i++)
        is_idle[i] = is_idle[model->nodes.items[i].parent] ||
                     strcmp(node_function(model, i)->name, TEAM_WAIT_NAME) == 0 ||
                     (measures_wall_time(model) && waits_for_peers(model, i));
    return is_idle;
}

/* Returns the entry of the [kernel] that has no stack, which is the root's if there is none. */
static uint32_t book_samples(struct ledger *ledger)
{
    const struct model *model = ledger->model;
    SCOPED bool *is_idle = find_idle_nodes(model);
    uint32_t kernel = 0;

    for (uint32_t i = 0; i < model->nodes.count; i++)
        PUSH(ledger->entries, {i});
    FOR_EACH (charge, model->charges) {
        enum role role = role_of(ledger, charge);
        if (role == ROLE_HELPER || is_idle[charge->node])
            continue;
        struct entry *entry = &ledger->entries.items[charge->node];
        bool is_startup = charge->place == model->remainder_places[REMAINDER_STARTUP];
        entry->time_s[is_startup ? CAUSE_STARTUP : CAUSE_WORK] += charge->weight;
        entry->sampled_s += is_startup ? 0 : charge->weight;
        entry->leading_s += role == ROLE_LEADER ? charge->weight : 0;
        ledger->is_led[charge->node] |= role == ROLE_LEADER;
        if (charge->place == model->remainder_places[REMAINDER_KERNEL] &&
            is_remainder(node_function(model, charge->node)))
            kernel = charge->node;
    }
    for (size_t i = model->nodes.count - 1; i > 0; i--)
        ledger->is_led[model->nodes.items[i].parent] |= ledger->is_led[i];
    return kernel;
}

/* A leader that has no CPU holds the others up for as large a share as it runs alone. Returns the entry
 * of [no CPU], which is the root's if there is none. */
static uint32_t book_clocks(struct ledger *ledger)
{
    const struct model *model = ledger->model;
    double leaders_queue_s = 0, leaders_cpu_s = 0, alone_s = 0;

    for (size_t i = 0; i < model->threads.count; i++) {
        const struct thread *thread = &model->threads.items[i];
        bool is_helper = ledger->workers->roles[i] == ROLE_HELPER;
        *(is_helper ? &ledger->helpers_cpu_s : &ledger->cpu_s) += thread->cpu_s;
        ledger->queue_s += is_helper ? 0 : likely_queue_s(thread);
        leaders_queue_s += ledger->workers->roles[i] == ROLE_LEADER ? likely_queue_s(thread) : 0;
        leaders_cpu_s += ledger->workers->roles[i] == ROLE_LEADER ? thread->cpu_s : 0;
    }
    FOR_EACH (entry, ledger->entries)
        alone_s += entry->alone_s;
    add_row(ledger, "[not running]", CAUSE_STARTUP, ledger->workers->absent_s);
    /* Wall samples go on while a thread has no CPU. */
    if (measures_wall_time(model) || leaders_cpu_s <= 0)
        return 0;
    leaders_queue_s -= ledger->excused_s;
    uint32_t row = add_row(ledger, "[no CPU]", CAUSE_NO_CPU, ledger->queue_s - ledger->excused_s);
    ledger->entries.items[row].leading_s = leaders_queue_s;
    ledger->entries.items[row].alone_s = leaders_queue_s * fmin(alone_s / leaders_cpu_s, 1);
    return row;
}

static void mark_serial_threads(struct ledger *ledger, uint32_t kernel, const bool *is_parallel)
{
    const struct workers *workers = ledger->workers;
    SCOPED double *solo_shares =
        workers->has_runtime && workers->seen_ranks == 1 ? find_solo_shares(ledger, is_parallel) : NULL;

    for (uint32_t i = 1; i < ledger->model->nodes.count; i++) {
        struct entry *entry = &ledger->entries.items[i];
        double members_s = entry->time_s[CAUSE_WORK] - entry->leading_s;
        /* Of this, what the leader has more than a member is taken to be serial. */
        if (i == kernel && workers->leader_joins && workers->seen_count > workers->seen_ranks)
            entry->alone_s += fmax(entry->leading_s - members_s * workers->seen_ranks /
                                                          (workers->seen_count - workers->seen_ranks),
                                   0);
        else if (!is_parallel[i])
            entry->alone_s += entry->leading_s;
        else if (solo_shares)
            entry->alone_s += solo_shares[i] * entry->time_s[CAUSE_WORK];
    }
}

struct team_waits {
    double all_s, lock_s;
};

static struct team_waits sum_team_waits(const struct model *model)
{
    SCOPED_TABLE regions = build_view(find_view("openmp"), &(struct view_request){model});
    struct team_waits sum = {0};

    for (size_t row = 0; row < table_rows(&regions); row++) {
        if (strcmp(table_cell(&regions, row, "kind").text, "parallel") != 0)
            continue;
        sum.all_s += table_number(&regions, row, "wait_s");
        sum.lock_s += table_number(&regions, row, "lock_s");
    }
    return sum;
}

/* Clocks that were read at different moments can add up to a little more than there is. */
static void shrink_to(struct ledger *ledger, double room_s)
{
    double factor = room_s / booked_s(ledger);

    FOR_EACH (entry, ledger->entries)
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            entry->time_s[cause] *= factor;
}

/* Threads that wait for a call, or for the start, lose their time to the same cause. */
static void charge_serial_threads(struct ledger *ledger, double others)
{
    FOR_EACH (entry, ledger->entries) {
        double time_s = entry_time_s(entry);
        if (entry->sampled_s > 0)
            entry->time_s[CAUSE_SERIAL] += others * entry->alone_s;
        for (int cause = 0; cause < CAUSE_COUNT && entry->sampled_s <= 0 && time_s > 0; cause++)
            entry->time_s[cause] *= 1 + others * entry->alone_s / time_s;
    }
}

static void book_idle_time(struct ledger *ledger, const bool *is_parallel, uint32_t kernel, uint32_t no_cpu)
{
    const struct workers *workers = ledger->workers;
    double room_s = workers->seen_count * ledger->model->wall_s,
           threads = (double)workers->seen_count / workers->seen_ranks, alone_s = 0, leading_s = 0;
    struct team_waits waits = sum_team_waits(ledger->model);
    struct entry *in_kernel = &ledger->entries.items[kernel];

    FOR_EACH (entry, ledger->entries) {
        alone_s += entry->alone_s;
        leading_s += fmax(entry->leading_s, entry->alone_s);
    }
    /* When the leader had no CPU is only an estimate, so it comes after the waits that were timed. */
    double held_up_s = take(&ledger->entries.items[no_cpu].alone_s, INFINITY);
    double *queue_s = &ledger->entries.items[no_cpu].time_s[CAUSE_NO_CPU];
    take(queue_s, booked_s(ledger) - room_s);
    if (booked_s(ledger) > room_s)
        shrink_to(ledger, room_s);
    double idle_s = fmax(room_s - booked_s(ledger), 0), claim_s = (threads - 1) * (alone_s - held_up_s);
    /* A thread that waits may seem busy: LLVM's runtime yields in the kernel, and spinning takes turns at a
     * CPU. */
    double members_kernel_s = workers->has_runtime ? in_kernel->time_s[CAUSE_WORK] - in_kernel->leading_s : 0;
    idle_s += take(&in_kernel->time_s[CAUSE_WORK], fmin(claim_s + waits.all_s - idle_s, members_kernel_s));
    idle_s += take(queue_s, fmin(claim_s - idle_s, *queue_s - ledger->entries.items[no_cpu].leading_s));
    charge_serial_threads(ledger, claim_s > 0 ? (threads - 1) * fmin(idle_s / claim_s, 1) : 0);
    double rest_s = fmax(room_s - booked_s(ledger), 0), lock_s = fmin(rest_s, waits.lock_s),
           team_s = fmin(rest_s, waits.all_s) - lock_s;
    rest_s -= lock_s + team_s;
    double known_s = book_blocked_time(ledger, is_parallel, fmax(rest_s, 0));
    rest_s -= known_s;
    ledger->entries.items[no_cpu].time_s[CAUSE_NO_CPU] += take(&rest_s, (threads - 1) * held_up_s);
    /* Members' work that does not fill the time is imbalance. Beyond it, nobody worked. */
    double busy_s = fmax(leading_s, alone_s + workers->members_busy_s),
           nobody_s = fmax(room_s - workers->absent_s - threads * busy_s - known_s, 0),
           blocked_s = threads > 1 && !workers->has_runtime ? fmin(rest_s, nobody_s) : rest_s;
    add_row(ledger, "[OpenMP lock]", CAUSE_LOCKS, lock_s);
    add_row(ledger, TEAM_WAIT_NAME, CAUSE_IMBALANCE, team_s);
    add_row(ledger, "[blocked]", CAUSE_BLOCKED, blocked_s);
    add_row(ledger, "[idle]", CAUSE_IMBALANCE, rest_s - blocked_s);
}

struct ledger open_ledger(const struct model *model, const struct workers *workers)
{
    struct ledger ledger = {model, workers, .is_led = allocate(model->nodes.count, sizeof *ledger.is_led)};
    uint32_t kernel = book_samples(&ledger);
    SCOPED bool *is_parallel = find_parallel_nodes(&ledger);

    book_calls(&ledger, is_parallel);
    charge_serial_ranks(&ledger);
    mark_serial_threads(&ledger, kernel, is_parallel);
    book_idle_time(&ledger, is_parallel, kernel, book_clocks(&ledger));
    find_uneven_function(&ledger);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->entries.items);
    free(ledger->is_led);
    string_pool_free(&ledger->strings);
}
