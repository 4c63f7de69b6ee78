#include "cli/model/add_process.h"

#include <math.h>
#include <string.h>

#include "cli/base/shell.h"
#include "cli/model/account.h"
#include "cli/model/endings.h"
#include "cli/model/file_process.h"
#include "cli/model/names.h"
#include "cli/model/selection.h"
#include "cli/model/trace_model.h"
#include "cli/model/tree.h"
#include "cli/read/proc.h"
#include "common/clock.h"

/* Far beyond what the library writes, even with inlined frames. */
enum { MAX_TREE_DEPTH = 50000, MAX_WALKED_FRAMES = 4096 };

/* Less than this is the rounding of doubles. */
#define NEGLIGIBLE 1e-9

static void charge_remainder(struct model *model, enum remainder remainder, struct charge charge)
{
    charge.place = model->remainder_places[remainder];
    if (charge.weight <= NEGLIGIBLE || model->options.region || model->options.module ||
        !is_under_place(model, charge.place))
        return;
    charge.node = tree_descend(model, 0, charge.place);
    tree_charge(model, charge);
}

/* For the thread that is being added, which is the model's next. */
static struct charge thread_charge(const struct file_process *file, double weight)
{
    return (struct charge){file->process, file->model->threads.count, .weight = weight};
}

static void charge_unsampled(struct model *model, uint32_t routine, struct charge charge)
{
    if (routine == NOT_FOUND || charge.weight <= NEGLIGIBLE || model->options.region ||
        model->options.module || !is_under_function(model, routine)) {
        charge_remainder(model, REMAINDER_UNSAMPLED, charge);
        return;
    }
    model->functions.items[routine].unsampled_as_routine += charge.weight;
    charge.place = model->remainder_places[REMAINDER_UNSAMPLED];
    tree_charge(model, charge);
}

/* On the wall source, a wait that never ended has not been counted yet. */
static void count_open_wait(struct file_thread *thread, const struct process *process)
{
    struct thread_record *record = &thread->record;

    if (!record->is_running || !record->waiting_node || record->waiting_node > thread->nodes.count)
        return;
    uint64_t periods =
        excess_u64(process->record.seen_at_ns, record->waiting_since_at_ns) / process->record.period;
    thread->nodes.items[record->waiting_node - 1].samples += periods;
    thread->nodes.items[record->waiting_node - 1].periods += periods;
    record->samples += periods;
    record->periods += periods;
}

/* Drops what follows a node whose parent comes after it, and returns the periods of the rest. */
static double check_nodes(struct file_process *file, struct file_thread *thread)
{
    double periods = 0;

    for (size_t i = 0; i < thread->nodes.count; i++) {
        if (thread->nodes.items[i].parent > i) {
            model_note(file->model, NOTE_WARNING,
                       "%s has a damaged call tree; what cannot be read counts as lost.",
                       process_of(file)->path);
            thread->nodes.count = i;
            break;
        }
        periods += (double)thread->nodes.items[i].periods;
    }
    return periods;
}

/* Ranks mostly share their paths, and finding each in the model's tables is one cache miss after
 * another. So the last answers are kept by a hash of the whole path, which is known ahead and can be
 * prefetched. The hash only picks the entry; its key decides. */
struct shortcut {
    uint32_t parent, module;
    uint64_t offset;
    uint32_t node, place;
};

enum { SHORTCUTS = 1 << 19, PREFETCH_DISTANCE = 12 };

struct path_step {
    uint64_t hash;
    uint32_t module;  /* The model's, if it is a file; else NOT_FOUND. */
    bool is_left_out; /* By --region. */
};

static struct path_step *hash_paths(const struct file_process *file, const struct file_thread *thread)
{
    struct path_step *steps = allocate(thread->nodes.count + 1 + PREFETCH_DISTANCE, sizeof *steps);
    uint32_t file_module = MODULE_MARK, module = NOT_FOUND;

    for (size_t i = 0; i < thread->nodes.count; i++) {
        const struct node_record *node = &thread->nodes.items[i];
        if (node->module != file_module)
            module = (file_module = node->module) < FIRST_MODULE
                         ? NOT_FOUND
                         : map_find(&file->names.modules, file_module, 0);
        steps[i + 1] = (struct path_step){hash_mix(steps[node->parent].hash + module, node->offset), module};
    }
    return steps;
}

static void place_nodes(struct file_process *file, struct file_thread *thread)
{
    struct model *model = file->model;
    SCOPED struct path_step *steps = hash_paths(file, thread);
    struct placed_node *placed = thread->placed = allocate(thread->nodes.count + 1, sizeof *placed);

    if (!model->shortcuts)
        model->shortcuts = allocate(SHORTCUTS, sizeof *model->shortcuts);
    steps[0].is_left_out = model->options.region;
    placed[0].is_under = !model->options.under;
    for (size_t i = 0; i < thread->nodes.count; i++) {
        const struct node_record *node = &thread->nodes.items[i];
        struct path_step *step = &steps[i + 1];
        struct shortcut *known = &model->shortcuts[step->hash % SHORTCUTS];
        uint32_t parent = placed[node->parent].node;
        bool is_under = placed[node->parent].is_under;
        __builtin_prefetch(&model->shortcuts[step[PREFETCH_DISTANCE].hash % SHORTCUTS]);
        if (steps[node->parent].is_left_out || node->module == MODULE_REGION) {
            step->is_left_out = steps[node->parent].is_left_out &&
                                (node->module != MODULE_REGION ||
                                 strcmp(label_name(&file->names, node->offset), model->options.region) != 0);
            placed[i + 1] = (struct placed_node){parent, NOT_FOUND, is_under};
            continue;
        }
        if (!known->node || known->parent != parent || known->module != step->module ||
            known->offset != node->offset || step->module == NOT_FOUND) {
            uint32_t place = place_of(&file->names, node->module, node->offset);
            *known = (struct shortcut){
                parent, step->module, node->offset,
                tree_descend(model, model->nodes.items[parent].depth < MAX_TREE_DEPTH ? parent : 0, place),
                place};
        }
        is_under = is_under || is_under_place(model, known->place);
        placed[i + 1] = (struct placed_node){
            known->node, known->place, is_under,
            is_under &&
                (!model->options.module || selects_module(model, model->places.items[known->place].module))};
    }
}

/* Returns the samples that were charged. */
static uint64_t charge_nodes(struct file_process *file, const struct file_thread *thread,
                             const struct node_weight *weights)
{
    struct model *model = file->model;
    uint64_t samples = 0;

    for (size_t at = 1; at <= thread->nodes.count; at++) {
        const struct node_record *node = &thread->nodes.items[at - 1];
        const struct placed_node *placed = &thread->placed[at];
        struct charge charge = {file->process, model->threads.count, placed->node,
                                placed->place, weights[at].weight,   node->samples};
        if (weights[at].lacks_callers && placed->place != NOT_FOUND) {
            charge.node = tree_descend(model, tree_descend(model, 0, mark_place(model, MARK_NO_CALLERS)),
                                       placed->place);
            model->weight_without_callers += charge.weight;
        }
        if (placed->is_selected && (node->periods || charge.weight > 0))
            tree_charge(model, charge);
        samples += placed->is_selected ? node->samples : 0;
    }
    return samples;
}

/* Returns how many were added. */
static uint32_t keep_thread_shares(struct model *model, const struct file_thread *thread,
                                   const struct node_weight *weights)
{
    size_t first = model->thread_shares.count, end = first, kept = first;
    double total = 0;

    RESERVE(model->thread_shares, thread->nodes.count);
    struct thread_share *shares = model->thread_shares.items;
    for (size_t at = 1; at <= thread->nodes.count; at++) {
        if (weights[at].weight <= 0 || !thread->placed[at].is_selected)
            continue;
        uint32_t node = thread->placed[at].node, *share = &model->nodes.items[node].last_share;
        if (*share < first || *share >= end || shares[*share].node != node)
            shares[ *share = end++] = (struct thread_share){node};
        shares[*share].weight += (float)weights[at].weight;
        total += weights[at].weight;
    }
    for (size_t at = first; at < end; at++)
        if (shares[at].weight >= total / 1000)
            shares[kept++] = shares[at];
    model->thread_shares.count = kept;
    return kept - first;
}

/* A call counts whole, though it may lead out of --module. */
static void total_calls(struct model *model, const struct file_thread *thread,
                        const struct node_weight *weights)
{
    const struct node_record *nodes = thread->nodes.items;
    const struct placed_node *placed = thread->placed;
    SCOPED double *below = allocate(thread->nodes.count + 1, sizeof *below);

    for (size_t at = thread->nodes.count; at; at--) {
        uint32_t place = placed[at].place, outer = nodes[at - 1].parent;
        below[outer] += below[at] + (placed[at].is_under ? weights[at].weight : 0);
        if (below[at] <= 0 || place == NOT_FOUND)
            continue;
        for (size_t depth = 0; outer && placed[outer].place != place && depth < MAX_WALKED_FRAMES; depth++)
            outer = nodes[outer - 1].parent;
        struct place *caller = &model->places.items[place];
        caller->called += outer ? 0 : below[at];
        for (uint32_t i = 0; i < caller->frame_count; i++)
            model->functions.items[model->frames.items[caller->first_frame + i]].makes_calls = true;
    }
}

/* Gives each node its weight in the model's metric, and the account the rest. */
static struct node_weight *weigh_nodes(struct file_process *file, const struct file_thread *thread,
                                       struct thread_account *account)
{
    const struct metric *metric = &file->model->metric;
    struct node_weight *weights = allocate(thread->nodes.count + 1, sizeof *weights);

    if (is_sampled(metric)) {
        for (size_t i = 0; i < thread->nodes.count; i++)
            weights[i + 1].weight = (double)thread->nodes.items[i].periods * account->per_period;
        return weights;
    }
    double rest = metric->weigh(metric, file, thread, weights);
    file->model->unweighed_threads += isnan(rest) ? thread->record.thread_count : 0;
    account->kernel = account->lost = 0;
    account->unsampled = isnan(rest) ? 0 : rest;
    return weights;
}

static void add_thread(struct file_process *file, struct file_thread *thread)
{
    struct model *model = file->model;
    struct process *process = process_of(file);
    struct thread_record *record = &thread->record;

    record->name[sizeof record->name - 1] = '\0';
    record->source = known_source(record->source);
    count_open_wait(thread, process);
    double wall_s =
        seconds(record->ended_wall_ns) +
        (record->is_running ? seconds(excess_u64(process->record.seen_at_ns, record->started_at_ns)) : 0);
    bool is_final = !record->is_running || file->image->header.form != FILE_IS_LIVE ||
                    process->record.ending == ENDING_EXEC;
    struct thread_account account =
        account_thread(&process->record, record, check_nodes(file, thread), wall_s, is_final);
    SCOPED struct node_weight *weights = weigh_nodes(file, thread, &account);

    place_nodes(file, thread);
    uint64_t tree_samples = charge_nodes(file, thread, weights);
    if (model->options.totals_calls)
        total_calls(model, thread, weights);
    if (selects_stacks(&model->options)) {
        record->samples = tree_samples;
        record->lost_samples = 0;
    }
    charge_remainder(model, REMAINDER_KERNEL, thread_charge(file, account.kernel));
    charge_remainder(model, REMAINDER_LOST, thread_charge(file, account.lost));
    uint32_t routine =
        record->routine_module == MODULE_MARK
            ? NOT_FOUND
            : outer_function(model, place_of(&file->names, record->routine_module, record->routine_offset));
    charge_unsampled(model, routine, thread_charge(file, account.unsampled));
    uint32_t first_share = model->thread_shares.count;
    uint32_t share_count = keep_thread_shares(model, thread, weights);
    thread->index = PUSH(model->threads, {*record, file->process, routine, account.cpu_s, account.system_s,
                                          wall_s, first_share, share_count});
    if (record->tid == process->record.pid) {
        process->start_run_queue_ns = record->start_run_queue_ns;
        process->run_queue_ns = record->start_run_queue_ns + record->usage.run_queue_ns;
    }
    process->threads_cpu_s += account.cpu_s;
    process->samples += record->samples;
    process->threads += record->thread_count;
    model->samples += record->samples;
    model->lost_samples += buckets_are_thinned(&process->record) ? record->lost_samples
                                                                 : excess_u64(record->samples, tree_samples);
    model->thread_count += record->thread_count;
    model->threads_by_source[record->source] += record->thread_count;
    for (int i = 0; i < WALK_END_COUNT; i++)
        model->walks[i] += record->walks[i];
}

static void append_nodes(struct file_thread *thread, const struct block *block)
{
    size_t count = block_count(block);

    RESERVE(thread->nodes, count);
    for (size_t i = 0; i < count; i++)
        block_read(block, i, &thread->nodes.items[thread->nodes.count++], sizeof *thread->nodes.items);
}

static void read_threads(struct file_process *file)
{
    FOR_EACH (block, file->image->blocks) {
        if (block->kind == BLOCK_THREAD) {
            struct file_thread thread = {.number = block->owner};
            block_read(block, 0, &thread.record, sizeof thread.record);
            if (thread.record.thread_count && selects_thread(&file->model->options, thread.record.tid))
                *map_slot(&file->by_number, block->owner, 0) = PUSH(file->threads, thread);
        }
        if (block->kind == BLOCK_NODES && owner_of(file, block))
            append_nodes(owner_of(file, block), block);
    }
}

static void add_threads(struct file_process *file)
{
    read_threads(file);
    FOR_EACH_SUBJECT (subject, begin_process)
        subject->begin_process(file);
    FOR_EACH (thread, file->threads)
        add_thread(file, thread);
    if (file->model->options.reads_trace)
        trace_model_add(file);
    FOR_EACH_SUBJECT (subject, add_process)
        subject->add_process(file);
    FOR_EACH (thread, file->threads) {
        free(thread->nodes.items);
        free(thread->placed);
    }
    free(file->threads.items);
    map_free(&file->by_number);
}

static const char *read_command(struct model *model, const struct block *block)
{
    SCOPED VECTOR(char *) words = {0};
    SCOPED char *bytes = memcpy(allocate(block->bytes + 1, 1), block->data, block->bytes);

    for (size_t at = 0; at < block->bytes; at += strlen(bytes + at) + 1)
        PUSH(words, bytes + at);
    PUSH(words, NULL);
    const char *command = intern_and_free(&model->strings, quote_command(words.items));
    return command;
}

/* A process that could not record its end lasted at least until now, or until its parent saw it go. */
static void extend_to_known_end(const struct model *model, struct process *process)
{
    struct process_record *record = &process->record;

    if (process->is_running)
        record->seen_at_ns =
            max_u64(record->seen_at_ns, excess_u64(now_ns(CLOCK_BOOTTIME), record->start_boot_ns));
    if (record->ending == ENDING_UNKNOWN && record->pid == model->run.pid &&
        record->run_id == model->run.run_id && !model->run.is_launcher)
        record->seen_at_ns =
            max_u64(record->seen_at_ns, excess_u64(model->run.end_unix_ns, record->start_unix_ns));
}

void add_process(struct model *model, const char *path, const struct image *image)
{
    struct process process = {image->process, intern(&model->strings, path), "",
                              .is_running =
                                  image->process.ending == ENDING_UNKNOWN && process_exists(&image->process)};

    process.step = model->options.census ? census_step_of(model->options.census, &image->process)
                                         : process.record.rank != NO_RANK;
    extend_to_known_end(model, &process);
    process.wall_s = seconds(process.record.seen_at_ns);
    process.paused_s = seconds(excess_u64(
        process.record.seen_at_ns, unpaused_ns(process.record.pause_state, process.record.seen_at_ns)));
    FOR_EACH (block, image->blocks) {
        if (block->kind == BLOCK_COMMAND)
            process.command = read_command(model, block);
        if (block->kind == BLOCK_NOTE)
            model_note(model, block->owner == NOTE_INFO ? NOTE_INFO : NOTE_WARNING, "%.*s", (int)block->bytes,
                       block->data);
    }
    process.subject_states = allocate(state_offset(NULL, true), 1);
    struct file_process file = {model, image, file_names_read(model, path, image),
                                PUSH(model->processes, process)};
    add_threads(&file);
    file_names_free(&file.names);
    if (model->options.tid != ANY && !process_of(&file)->threads)
        free(model->processes.items[--model->processes.count].subject_states);
}

/* The kernel's clocks run on through exec, and the earlier image has its share already. */
static const struct process *earlier_image(const struct model *model, const struct process *process)
{
    static const struct process none;

    return process > model->processes.items && was_replaced_by(process - 1, process) ? process - 1 : &none;
}

void add_process_remainders(struct model *model)
{
    uint64_t first_ns = UINT64_MAX, last_ns = 0;

    FOR_EACH (process, model->processes) {
        const struct process_record *record = &process->record;
        bool is_whole = model->options.tid == ANY;
        const struct process *earlier = earlier_image(model, process);
        double startup_s = is_whole ? seconds(excess_u64(record->start_cpu_ns, earlier->record.cpu_ns)) : 0;
        double untracked_s =
            is_whole
                ? fmax(seconds(excess_u64(record->cpu_ns, record->start_cpu_ns)) - process->threads_cpu_s, 0)
                : 0;
        uint32_t index = process - model->processes.items;
        if (record->event_is_clock && !measures_wall_time(model) && is_sampled(&model->metric)) {
            charge_remainder(model, REMAINDER_STARTUP,
                             (struct charge){index, NOT_FOUND, .weight = startup_s});
            charge_remainder(model, REMAINDER_UNTRACKED,
                             (struct charge){index, NOT_FOUND, .weight = untracked_s});
        }
        process->cpu_s = startup_s + process->threads_cpu_s + untracked_s;
        process->startup_queue_s =
            is_whole ? seconds(excess_u64(process->start_run_queue_ns, earlier->run_queue_ns)) : 0;
        model->cpu_s += process->cpu_s;
        first_ns = min_u64(first_ns, record->start_unix_ns);
        last_ns = max_u64(last_ns, record->start_unix_ns + record->seen_at_ns);
    }
    model->start_unix_ns = first_ns;
    model->wall_s = seconds(excess_u64(last_ns, first_ns));
}
