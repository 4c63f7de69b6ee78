/* The view of the run as a whole, as keys and values. */
#include "cli/model/description.h"
#include "cli/model/notes.h"
#include "cli/subjects/counters/load.h"
#include "cli/subjects/mpi/load.h"
#include "cli/subjects/openmp/load.h"
#include "cli/subjects/regions/load.h"
#include "cli/views/views.h"
#include "common/settings.h"

static void add(struct table *table, const char *key, struct cell value)
{
    ADD_CELLS(table, text_cell(key), value);
}

static char *list_profil_flags(uint32_t flags)
{
    char *list = NULL;

    if (flags & PROFIL_RANDOM)
        flags |= PROFIL_FORCE_SW;
    for (int i = 1; profil_flag_names[i]; i++)
        if (flags & 1U << (i - 1))
            append_item(&list, ",", profil_flag_names[i]);
    return list ? list : copy_string(profil_flag_names[0]);
}

static void add_method(const struct model *model, struct table *table)
{
    const struct process_record *method = &model->method;

    add(table, "source", text_cell(method->source == SOURCE_NONE ? NULL : source_names[method->source]));
    add(table, "event", text_cell(method->event));
    add(table, "unit", text_cell(weight_unit(model)));
    add(table, "period", integer_cell(method->period));
    add(table, "rate_hz", real_cell(method->event_is_clock ? 1 / seconds(method->period) : NAN));
    add(table, "mode", text_cell(mode_names[method->mode]));
    if (method->mode == MODE_PROFIL) {
        add(table, "profil_flags", owned_cell(table, list_profil_flags(method->profil_flags)));
        add(table, "bucket_bits", integer_cell(method->bucket_bits));
        add(table, "bucket_bytes", integer_cell(method->bucket_bytes));
    }
}

static void add_memory(const struct model *model, struct table *table)
{
    uint64_t largest = 0;

    FOR_EACH (process, model->processes)
        largest = max_u64(largest, process->record.peak_memory_bytes);
    add(table, "peak_memory_bytes", measured_cell(largest));
}

/* The columns of --count, turned into rows. */
static void add_counts(const struct model *model, struct table *table)
{
    SCOPED_TABLE row = {0};

    add_count_columns(model, &row);
    add_count_cells(model, &counted_of(model)->total, model->cpu_s, &row);
    for (size_t i = 0; i < row.columns.count; i++)
        add(table, row.columns.items[i].name, row.cells.items[i]);
}

void summary_view(const struct view_request *request, struct table *table)
{
    const struct model *model = request->model;
    const struct mpi_efficiency *pop = &mpi_of(model)->efficiency;
    double if_mpi = pop->ranks ? 1 : NAN;
    size_t counts[2] = {0, 0};

    ADD_COLUMNS(table, {"key", COLUMN_TEXT}, {"value", COLUMN_TEXT});
    add(table, "command", text_cell(run_command(model)));
    add(table, "ending", owned_cell(table, describe_run_ending(model)));
    add_method(model, table);
    add(table, "samples", integer_cell(model->samples));
    add(table, "lost_samples", integer_cell(model->lost_samples));
    add(table, "cpu_s", real_cell(model->cpu_s));
    add(table, "wall_s", real_cell(model->wall_s));
    add(table, "processes", integer_cell(model->processes.count));
    add(table, "threads", integer_cell(model->thread_count));
    add(table, "ranks", model->rank_count ? integer_cell(model->rank_count) : empty_cell);
    add(table, "complete_stacks_pct", real_cell(complete_stacks_pct(model)));
    add(table, "overhead_pct", real_cell(model->overhead.pct));
    add(table, "overhead_basis", text_cell(model->overhead.is_calibrated ? "calibrated" : "estimate"));
    add(table, "own_us_per_sample", real_cell(model->overhead.own_us_per_sample));
    add(table, "mpi_library", text_cell(mpi_of(model)->library));
    add(table, "mpi_phase_s", real_cell(pop->phase_s * if_mpi));
    add(table, "load_balance", real_cell(pop->load_balance * if_mpi));
    add(table, "communication_efficiency", real_cell(pop->communication * if_mpi));
    add(table, "parallel_efficiency", real_cell(pop->parallel * if_mpi));
    add(table, "slowest_rank", id_cell(pop->ranks > 1 ? pop->slowest_rank : NO_RANK));
    add(table, "serial_pct", real_cell(100 * serial_share(&openmp_of(model)->efficiency)));
    add(table, "openmp_load_balance", real_cell(openmp_load_balance(&openmp_of(model)->efficiency)));
    add(table, "openmp_efficiency", real_cell(openmp_efficiency(&openmp_of(model)->efficiency)));
    add(table, "hybrid_efficiency",
        real_cell(openmp_efficiency(&openmp_of(model)->efficiency) * pop->parallel * if_mpi));
    add(table, "region_coverage_pct", real_cell(regions_of(model)->coverage_pct));
    add(table, "region_coverage_of", text_cell(regions_of(model)->coverage_of));
    add_memory(model, table);
    add_counts(model, table);
    add_energy_summary(model, table);
    FOR_EACH (note, model->notes)
        ADD_CELLS(table,
                  owned_cell(table, format_string("%s_%zu", note->level == NOTE_INFO ? "note" : "warning",
                                                  ++counts[note->level])),
                  text_cell(note->sentence));
}
