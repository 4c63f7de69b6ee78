/* The views of who ran: threads, processes and ranks. */
#include "cli/load/endings.h"
#include "cli/load/names.h"
#include "cli/views/ranks.h"
#include "cli/views/views.h"
#include "common/settings.h"

static void add_usage_cells(const struct thread *thread, struct table *table)
{
    const struct thread_usage *usage = &thread->record.usage;
    const uint64_t counts[] = {usage->minor_faults + usage->major_faults,
                               usage->voluntary_switches + usage->involuntary_switches, usage->major_faults,
                               usage->involuntary_switches};

    ADD_CELLS(table, real_cell(thread->cpu_s - thread->system_s));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ADD_CELLS(table, usage->is_measured ? integer_cell(counts[i]) : empty_cell);
    ADD_CELLS(table, real_cell(usage->run_queue_ns ? seconds(usage->run_queue_ns) : NAN));
}

void threads_view(const struct view_request *request, struct table *table)
{
    const struct model *model = request->model;
    bool has_one_source = model->threads_by_source[model->method.source] == model->thread_count;

    ADD_COLUMNS(table, {"rank", COLUMN_ID}, {"pid", COLUMN_ID}, {"tid", COLUMN_ID}, {"name", COLUMN_TEXT},
                {"cpu_s", COLUMN_SECONDS}, {"samples", COLUMN_COUNT},
                {"system_s", COLUMN_SECONDS, .is_optional = true}, {"wall_s", COLUMN_SECONDS},
                {"source", COLUMN_TEXT, has_one_source, true},
                {"threads", COLUMN_COUNT, model->thread_count == model->threads.count, true},
                {"routine", COLUMN_NAME});
    add_count_columns(model, table);
    ADD_COLUMNS(table, {"user_s", COLUMN_SECONDS, .is_optional = true},
                {"page_faults", COLUMN_COUNT, .is_optional = true},
                {"context_switches", COLUMN_COUNT, .is_optional = true}, {"major_faults", COLUMN_COUNT, true},
                {"involuntary_switches", COLUMN_COUNT, true}, {"run_queue_s", COLUMN_SECONDS, true});
    FOR_EACH (thread, model->threads) {
        const struct thread_record *record = &thread->record;
        const struct process_record *process = &model->processes.items[thread->process].record;
        bool has_source = record->source < SOURCE_NONE;
        ADD_CELLS(table, id_cell(process->rank), integer_cell(process->pid), integer_cell(record->tid),
                  text_cell(record->name), real_cell(thread->cpu_s),
                  has_source ? integer_cell(record->samples) : empty_cell, real_cell(thread->system_s),
                  real_cell(thread->wall_s), text_cell(has_source ? source_names[record->source] : "none"),
                  integer_cell(record->thread_count),
                  text_cell(thread->routine == NOT_FOUND ? NULL : function_name(model, thread->routine)));
        add_count_cells(model, &thread->counts, thread->cpu_s, table);
        add_usage_cells(thread, table);
    }
    table_sort(table, "cpu_s", "samples");
}

void processes_view(const struct view_request *request, struct table *table)
{
    ADD_COLUMNS(table, {"rank", COLUMN_ID}, {"host", COLUMN_TEXT}, {"pid", COLUMN_ID},
                {"parent_pid", COLUMN_ID, .is_optional = true}, {"wall_s", COLUMN_SECONDS},
                {"cpu_s", COLUMN_SECONDS}, {"samples", COLUMN_COUNT},
                {"threads", COLUMN_COUNT, .is_optional = true}, {"ending", COLUMN_TEXT},
                {"command", COLUMN_NAME}, {"peak_memory_bytes", COLUMN_BYTES, .is_optional = true});
    FOR_EACH (process, request->model->processes)
        ADD_CELLS(table, id_cell(process->record.rank), text_cell(process->record.host),
                  integer_cell(process->record.pid), integer_cell(process->record.parent_pid),
                  real_cell(process->wall_s), real_cell(process->cpu_s), integer_cell(process->samples),
                  integer_cell(process->threads), owned_cell(table, describe_process_ending(process)),
                  text_cell(process->command), measured_cell(process->record.peak_memory_bytes));
    table_sort(table, "cpu_s", "samples");
}

static int compare_ranks(const void *left, const void *right)
{
    const struct process *a = *(const struct process *const *)left,
                         *b = *(const struct process *const *)right;

    /* The process that called MPI_Init speaks for its rank, and otherwise the one that ran longest. */
    return a->record.rank != b->record.rank ? COMPARE(a->record.rank, b->record.rank)
           : a->mpi.is_initialised != b->mpi.is_initialised
               ? COMPARE(b->mpi.is_initialised, a->mpi.is_initialised)
               : COMPARE(b->wall_s, a->wall_s);
}

static void add_rank(const struct model *model, const struct process *leader, double wall_s, double cpu_s,
                     struct table *table)
{
    const struct mpi_process *mpi = &leader->mpi;
    const struct mpi_totals *site = mpi->open_site ? &model->mpi.sites.items[mpi->open_site - 1] : NULL;
    double if_mpi = mpi->is_initialised ? 1 : NAN;

    ADD_CELLS(table, integer_cell(leader->record.rank), text_cell(leader->record.host), real_cell(wall_s),
              real_cell(cpu_s), real_cell(mpi->mpi_s * if_mpi),
              real_cell((mpi->phase_s - mpi->mpi_s) * if_mpi),
              real_cell(100 * mpi->mpi_s / mpi->phase_s * if_mpi), real_cell(mpi->phase_s * if_mpi),
              owned_cell(table, describe_process_ending(leader)), text_cell(site ? site->call : NULL),
              owned_cell(table, site ? describe_site(site) : NULL));
}

void ranks_view(const struct view_request *request, struct table *table)
{
    VECTOR(const struct process *) processes = {0};

    ADD_COLUMNS(table, {"rank", COLUMN_ID}, {"host", COLUMN_TEXT}, {"wall_s", COLUMN_SECONDS},
                {"cpu_s", COLUMN_SECONDS}, {"mpi_s", COLUMN_SECONDS}, {"compute_s", COLUMN_SECONDS},
                {"mpi_pct", COLUMN_PERCENT, .is_optional = true}, {"mpi_phase_s", COLUMN_SECONDS, true},
                {"ending", COLUMN_TEXT}, {"in_call", COLUMN_TEXT}, {"called_from", COLUMN_NAME});
    add_count_columns(request->model, table);
    FOR_EACH (process, request->model->processes)
        if (process->record.rank != NO_RANK)
            PUSH(processes, process);
    SORT(processes, compare_ranks);
    for (size_t first = 0, next; first < processes.count; first = next) {
        uint64_t start_ns = UINT64_MAX, end_ns = 0;
        struct counts_record counts = {0};
        double cpu_s = 0;
        for (next = first; next < processes.count &&
                           processes.items[next]->record.rank == processes.items[first]->record.rank;
             next++) {
            const struct process_record *record = &processes.items[next]->record;
            start_ns = min_u64(start_ns, record->start_unix_ns);
            end_ns = max_u64(end_ns, record->start_unix_ns + record->seen_at_ns);
            cpu_s += processes.items[next]->cpu_s;
            counts_add(&counts, &processes.items[next]->counts);
        }
        add_rank(request->model, processes.items[first], seconds(excess_u64(end_ns, start_ns)), cpu_s, table);
        add_count_cells(request->model, &counts, cpu_s, table);
    }
    free(processes.items);
}

struct spread *spread_over_ranks(const struct model *model)
{
    struct spread *spreads = allocate(model->functions.count, sizeof *spreads);

    FOR_EACH (share, model->rank_shares) {
        struct spread *spread = &spreads[share->function];
        if (!spread->ranks || share->self > spread->max) {
            spread->max = share->self;
            spread->max_rank = share->rank;
        }
        spread->min = spread->ranks++ ? fmin(spread->min, share->self) : share->self;
        spread->mean += share->self / model->rank_count;
    }
    for (size_t i = 0; i < model->functions.count; i++)
        if (spreads[i].ranks < model->rank_count)
            spreads[i].min = 0;
    return spreads;
}

void imbalance_view(const struct view_request *request, struct table *table)
{
    const struct model *model = request->model;
    SCOPED struct spread *spreads = spread_over_ranks(model);

    ADD_COLUMNS(table, {"function", COLUMN_NAME}, {"mean", COLUMN_WEIGHT}, {"max", COLUMN_WEIGHT},
                {"max_rank", COLUMN_ID}, {"min", COLUMN_WEIGHT}, {"excess", COLUMN_WEIGHT},
                {"module", COLUMN_TEXT, true});
    for (uint32_t i = 0; i < model->functions.count; i++)
        if (spreads[i].max > 0 && request_wants(request, i))
            ADD_CELLS(table, text_cell(function_name(model, i)), real_cell(spreads[i].mean),
                      real_cell(spreads[i].max), integer_cell(spreads[i].max_rank), real_cell(spreads[i].min),
                      real_cell(fmax(spreads[i].max - spreads[i].mean, 0)),
                      text_cell(module_name(model, model->functions.items[i].module)));
    table_sort(table, "excess", "max");
}
