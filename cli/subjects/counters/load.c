#include "cli/subjects/counters/load.h"

#include "cli/model/names.h"
#include "common/text.h"

void counts_add(struct counts_record *sum, const struct counts_record *more)
{
    sum->has_gaps |= more->has_gaps;
    for (int i = 0; i < MAX_COUNTED_EVENTS; i++)
        __builtin_add_overflow(sum->values[i], more->values[i], &sum->values[i]);
}

void counts_name_events(struct model *model, struct process *process, const struct block *block)
{
    struct counted_events *counted = &model->counted;
    const char *list = intern_and_free(&model->strings, copy_bytes_as_string(block->data, block->bytes)),
               *rest = list;

    if (!counted->list) {
        counted->list = list;
        for (struct text name = TEXT(256);
             counted->count < MAX_COUNTED_EVENTS && take_list_item(&rest, &name);)
            counted->names[counted->count++] = intern(&model->strings, name.chars);
    }
    process->has_counts = list == counted->list;
    if (process->has_counts) {
        counted->unavailable |= process->record.uncounted_events;
        counted->has_values = ~counted->unavailable & ((1U << counted->count) - 1);
        counted->are_scaled |= process->record.counts_are_scaled != 0;
    }
}

static void charge_unclaimed(struct model *model)
{
    struct counts_record claimed = {0};
    uint32_t unsampled = outer_function(model, model->remainder_places[REMAINDER_UNSAMPLED]);

    FOR_EACH (function, model->functions)
        counts_add(&claimed, &function->counts);
    model->functions.items[unsampled].counts.has_gaps = model->counted.total.has_gaps;
    for (uint32_t i = 0; i < model->counted.count; i++)
        if (model->counted.total.values[i] > claimed.values[i] && claimed.values[i] >= 0)
            model->functions.items[unsampled].counts.values[i] =
                model->counted.total.values[i] - claimed.values[i];
}

void counts_finish(struct model *model)
{
    if (!model->counted.count)
        return;
    FOR_EACH (thread, model->threads) {
        counts_add(&model->processes.items[thread->process].counts, &thread->counts);
        counts_add(&model->counted.total, &thread->counts);
    }
    if (!model->options.region)
        charge_unclaimed(model);
    if (model->counted.has_values)
        model_note(
            model, NOTE_INFO,
            "A function's counts are estimates. For functions that alternate quickly, sample the event "
            "itself with --event.");
    if (model->counted.are_scaled)
        model_note(
            model, NOTE_WARNING,
            "The counts are estimates: the events took turns on the hardware, and each was scaled up to "
            "the whole time. For exact counts, give --count fewer events.");
}
