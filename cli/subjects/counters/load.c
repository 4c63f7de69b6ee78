#include "cli/subjects/counters/load.h"

#include <inttypes.h>
#include <string.h>

#include "cli/base/numbers.h"
#include "cli/model/file_process.h"
#include "common/text.h"

void counts_add(struct counts_record *sum, const struct counts_record *more)
{
    sum->has_gaps |= more->has_gaps;
    for (int i = 0; i < MAX_COUNTED_EVENTS; i++)
        __builtin_add_overflow(sum->values[i], more->values[i], &sum->values[i]);
}

static void name_events(struct model *model, struct process *process, const struct block *block)
{
    struct counted_events *counted = counted_of(model);
    const char *list = intern_and_free(&model->strings, copy_bytes_as_string(block->data, block->bytes)),
               *rest = list;

    if (!counted->list) {
        counted->list = list;
        for (struct text name = TEXT(256);
             counted->count < MAX_COUNTED_EVENTS && take_list_item(&rest, &name);)
            counted->names[counted->count++] = intern(&model->strings, name.chars);
    }
    counted_of_process(process)->has_counts = list == counted->list;
    if (counted_of_process(process)->has_counts) {
        counted->unavailable |= process->record.uncounted_events;
        counted->has_values = ~counted->unavailable & ((1U << counted->count) - 1);
        counted->are_scaled |= process->record.counts_are_scaled != 0;
    }
}

void counts_name_events(struct file_process *file)
{
    FOR_EACH (block, file->image->blocks)
        if (block->kind == BLOCK_COUNTED_EVENTS)
            name_events(file->model, process_of(file), block);
}

static struct counts_record *function_counts(struct model *model, uint32_t place)
{
    struct counted_events *counted = counted_of(model);

    while (counted->functions.count < model->functions.count)
        PUSH(counted->functions, {0});
    return &counted->functions.items[inner_function(model, place)];
}

static void add_node_counts(struct model *model, const struct block *block, const struct file_thread *thread)
{
    struct node_counts_record record;
    struct counts_record counts = {.has_gaps = counted_of(model)->threads.items[thread->index].has_gaps};

    for (size_t i = 0; block->record_bytes >= sizeof record && i < block_count(block); i++) {
        block_read(block, i, &record, sizeof record);
        memcpy(counts.values, record.values, sizeof counts.values);
        if (record.node && record.node <= thread->nodes.count &&
            thread->merged[record.node].place != NOT_FOUND)
            counts_add(function_counts(model, thread->merged[record.node].place), &counts);
    }
}

/* What a thread did not count at its samples is missing from the functions that it ran. */
static void mark_uncounted(struct model *model, const struct file_thread *thread)
{
    for (size_t i = 0; i < thread->nodes.count; i++)
        if (thread->nodes.items[i].samples && thread->merged[i + 1].place != NOT_FOUND)
            function_counts(model, thread->merged[i + 1].place)->has_gaps = true;
}

void counts_add_process(struct file_process *file)
{
    struct counted_events *counted = counted_of(file->model);
    SCOPED bool *has_node_counts = allocate(file->threads.count, sizeof *has_node_counts);

    while (counted->threads.count < file->model->threads.count)
        PUSH(counted->threads, {.has_gaps = true});
    FOR_EACH (block, file->image->blocks) {
        const struct file_thread *thread =
            counted_of_process(process_of(file))->has_counts ? owner_of(file, block) : NULL;
        if (thread && block->kind == BLOCK_COUNTS)
            block_read(block, 0, &counted->threads.items[thread->index], sizeof *counted->threads.items);
    }
    FOR_EACH (block, file->image->blocks) {
        const struct file_thread *thread =
            counted_of_process(process_of(file))->has_counts ? owner_of(file, block) : NULL;
        if (thread && block->kind == BLOCK_NODE_COUNTS) {
            has_node_counts[thread - file->threads.items] = true;
            add_node_counts(file->model, block, thread);
        }
    }
    FOR_EACH (thread, file->threads)
        if (counted->count && (counted->threads.items[thread->index].has_gaps ||
                               !has_node_counts[thread - file->threads.items]))
            mark_uncounted(file->model, thread);
}

static void charge_unclaimed(struct model *model)
{
    struct counts_record claimed = {0};
    struct counts_record *unsampled = function_counts(model, model->remainder_places[REMAINDER_UNSAMPLED]);

    FOR_EACH (counts, counted_of(model)->functions)
        counts_add(&claimed, counts);
    unsampled->has_gaps = counted_of(model)->total.has_gaps;
    for (uint32_t i = 0; i < counted_of(model)->count; i++)
        if (counted_of(model)->total.values[i] > claimed.values[i] && claimed.values[i] >= 0)
            unsampled->values[i] = counted_of(model)->total.values[i] - claimed.values[i];
}

void counts_finish(struct model *model)
{
    struct counted_events *counted = counted_of(model);
    uint64_t uncounted = 0;

    if (!counted->count)
        return;
    for (size_t i = 0; i < model->threads.count; i++) {
        counts_add(&counted_of_process(&model->processes.items[model->threads.items[i].process])->counts,
                   &counted->threads.items[i]);
        counts_add(&counted->total, &counted->threads.items[i]);
        uncounted += counted->has_values && counted->threads.items[i].has_gaps;
    }
    if (!model->options.region)
        charge_unclaimed(model);
    if (counted_of(model)->has_values)
        model_note(
            model, NOTE_INFO,
            "A function's counts are estimates. For functions that alternate quickly, sample the event "
            "itself with --event.");
    if (counted_of(model)->are_scaled)
        model_note(
            model, NOTE_WARNING,
            "The counts are estimates: the events took turns on the hardware, and each was scaled up to "
            "the whole time. For exact counts, give --count fewer events.");
    if (uncounted)
        model_note(model, NOTE_WARNING,
                   "The counts of %" PRIu64 " thread%s are left empty: there were too few descriptors, the "
                   "program closed them, or they got no turn on the hardware.",
                   uncounted, plural(uncounted, "s"));
}

void counts_free(struct model *model)
{
    free(counted_of(model)->threads.items);
    free(counted_of(model)->functions.items);
}

const struct counts_record *counts_of_function(const struct model *model, const struct function *function)
{
    static const struct counts_record none;
    size_t index = function - model->functions.items;

    return index < counted_of(model)->functions.count ? &counted_of(model)->functions.items[index] : &none;
}
