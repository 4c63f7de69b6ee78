#include "cli/output/html/lanes.h"

uint32_t *number_threads(const struct model *model)
{
    uint32_t *numbers = allocate(model->threads.count, sizeof *numbers);

    for (size_t i = 1; i < model->threads.count; i++)
        if (model->threads.items[i].process == model->threads.items[i - 1].process)
            numbers[i] = numbers[i - 1] + 1;
    return numbers;
}

/* How many neighbouring ranks share a lane; 0 if each thread can have its own. */
static uint32_t choose_ranks_per_lane(const struct model *model, size_t limit)
{
    if (model->threads.count + model->processes.count <= limit)
        return 0;
    int32_t last_rank = 0;
    FOR_EACH (process, model->processes)
        last_rank = process->record.rank > last_rank ? process->record.rank : last_rank;
    /* Each rank needs a good share of the room, or its call tree would be all stump. */
    size_t lanes = limit / 4;
    return model->rank_count <= lanes ? 1 : last_rank / lanes + 1;
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = left, *b = right;

    return a->charges.count != b->charges.count ? COMPARE(a->charges.count, b->charges.count)
                                                : COMPARE(a->charges.items[0], b->charges.items[0]);
}

lane_list find_lanes(struct page *page)
{
    const struct model *model = page->model;
    uint32_t ranks_per_lane = choose_ranks_per_lane(model, page->limits[LIMIT_LANES]);
    SCOPED uint32_t *thread_numbers = number_threads(model);
    lane_list lanes = {0};
    SCOPED struct map index = {0};

    FOR_EACH (charge, model->charges) {
        int32_t rank = model->processes.items[charge->process].record.rank;
        uint32_t process = ranks_per_lane ? NOT_FOUND : charge->process;
        uint32_t thread = ranks_per_lane ? NOT_FOUND : charge->thread;
        uint32_t *slot = ranks_per_lane ? map_slot(&index, rank < 0, rank < 0 ? 0 : rank / ranks_per_lane)
                                        : map_slot(&index, process, thread);
        if (*slot >= lanes.count)
            *slot =
                PUSH(lanes, {rank, rank, process, thread, thread == NOT_FOUND ? 0 : thread_numbers[thread]});
        struct lane *lane = &lanes.items[*slot];
        lane->first_rank = rank < lane->first_rank ? rank : lane->first_rank;
        lane->last_rank = rank > lane->last_rank ? rank : lane->last_rank;
        PUSH(lane->charges, charge);
    }
    SORT(lanes, compare_lanes);
    if (ranks_per_lane)
        page_pruned(page, "filters",
                    "The %zu threads are too many to keep apart, so there is no thread filter. "
                    "'hotbin report --thread TID' shows one.",
                    model->threads.count);
    if (ranks_per_lane > 1)
        page_pruned(page, "filters",
                    "Ranks are kept in groups of %u neighbours, which the filter and the heat map take "
                    "together. 'hotbin report --rank N' shows one.",
                    ranks_per_lane);
    return lanes;
}
