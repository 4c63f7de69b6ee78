#include "cli/subjects/regions/durations.h"

/* Of all threads and ranks together. */
enum { MAX_EXACT_DURATIONS = 1 << 18 };

static void add_to_bin(struct durations *durations, uint32_t bin, uint64_t count)
{
    uint64_t **row = &durations->bins[bin >> REGION_ROW_BITS];

    if (!*row)
        *row = allocate(REGION_ROW_LENGTH, sizeof **row);
    (*row)[bin % REGION_ROW_LENGTH] += count;
}

static void move_to_bins(struct durations *durations)
{
    FOR_EACH (ns, durations->exact_ns)
        add_to_bin(durations, duration_bin(*ns), 1);
    durations->exact_ns.count = 0;
    durations->is_binned = true;
}

void durations_add(struct durations *durations, const struct region_times_record *record)
{
    bool is_exact = record->row == ROW_OF_DURATIONS;

    if (!is_exact && record->row >= REGION_BIN_ROWS)
        return;
    for (uint32_t i = 0; i < REGION_ROW_LENGTH; i++) {
        if (is_exact && record->values[i])
            PUSH(durations->exact_ns, record->values[i] - 1);
        else if (record->values[i])
            add_to_bin(durations, record->row << REGION_ROW_BITS | i, record->values[i]);
        durations->count += is_exact ? record->values[i] != 0 : record->values[i];
    }
    if (!is_exact || durations->is_binned || durations->count > MAX_EXACT_DURATIONS)
        move_to_bins(durations);
}

void durations_finish(struct durations *durations)
{
    SORT(durations->exact_ns, compare_u64);
}

void durations_free(struct durations *durations)
{
    free(durations->exact_ns.items);
    for (size_t row = 0; row < REGION_BIN_ROWS; row++)
        free(durations->bins[row]);
}

void durations_visit(const struct durations *durations, void (*visit)(uint32_t bin, uint64_t count, void *),
                     void *context)
{
    FOR_EACH (ns, durations->exact_ns)
        visit(duration_bin(*ns), 1, context);
    for (uint32_t row = 0; row < REGION_BIN_ROWS; row++)
        for (uint32_t i = 0; durations->bins[row] && i < REGION_ROW_LENGTH; i++)
            if (durations->bins[row][i])
                visit(row << REGION_ROW_BITS | i, durations->bins[row][i], context);
}

struct search {
    uint64_t rank, passed;
    uint32_t bin;
};

static void pass_bin(uint32_t bin, uint64_t count, void *context)
{
    struct search *search = context;

    if (search->passed < search->rank)
        search->bin = bin;
    search->passed += count;
}

struct duration_range duration_at(const struct durations *durations, uint64_t rank)
{
    struct search search = {rank};

    if (!durations->is_binned)
        return (struct duration_range){durations->exact_ns.items[rank - 1],
                                       durations->exact_ns.items[rank - 1]};
    durations_visit(durations, pass_bin, &search);
    return (struct duration_range){bin_first_ns(search.bin), bin_last_ns(search.bin)};
}
