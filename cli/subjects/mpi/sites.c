#include "cli/subjects/mpi/sites.h"

#include <math.h>

#include "cli/model/file_process.h"
#include "cli/model/overhead.h"
#include "common/text.h"

struct thread_progress {
    struct mpi_thread_record record;
    uint32_t sites_read;
    double mpi_s;
};

static void close_rank(const struct model *model, struct mpi_totals *totals)
{
    if (totals->pending_process == NOT_FOUND)
        return;
    if (!totals->ranks || totals->pending_s > totals->rank_max_s) {
        totals->rank_max_s = totals->pending_s;
        totals->max_rank = model->processes.items[totals->pending_process].record.rank;
    }
    totals->rank_min_s = totals->ranks++ ? fmin(totals->rank_min_s, totals->pending_s) : totals->pending_s;
    totals->pending_s = 0;
    totals->pending_process = NOT_FOUND;
}

static void add_to_totals(const struct model *model, struct mpi_totals *totals,
                          const struct mpi_site_record *site, uint32_t process)
{
    if (totals->pending_process != process)
        close_rank(model, totals);
    totals->pending_process = process;
    totals->pending_s += seconds(site->time_ns);
    totals->time_s += seconds(site->time_ns);
    totals->shortest_s =
        totals->count ? fmin(totals->shortest_s, seconds(site->min_ns)) : seconds(site->min_ns);
    totals->longest_s = fmax(totals->longest_s, seconds(site->max_ns));
    totals->count += site->count;
    totals->sent_bytes += site->sent_bytes;
    totals->received_bytes += site->received_bytes;
    for (int i = 0; i < MPI_SIZE_CLASSES; i++)
        totals->sizes[i] += site->sizes[i];
}

static struct mpi_totals identify_site(struct model *model, struct file_names *names,
                                       const struct mpi_site_record *record)
{
    uint32_t place = record->module == MODULE_LABEL ? script_place(names, record->offset, record->script_line)
                                                    : place_of(names, record->module, record->offset);

    return (struct mpi_totals){
        .call = label_name(names, record->call),
        .function = function_name(model, inner_function(model, place)),
        .source = place_line(model, place),
        .place = place,
        .is_outside_phase = record->is_outside_phase,
        .pending_process = NOT_FOUND,
    };
}

/* Returns the site's index. The compiler's copies of one source line are one site. */
static uint32_t add_site(struct model *model, struct file_names *names, const struct mpi_site_record *record,
                         uint32_t process)
{
    struct mpi_model *mpi = mpi_of(model);
    struct mpi_totals site = identify_site(model, names, record);
    uint64_t where = site.source.file ? hash_mix(hash_mix((uintptr_t)site.source.file, site.source.line),
                                                 (uintptr_t)site.function)
                                      : site.place;
    uint32_t *call_slot = map_slot(&mpi->call_index, (uintptr_t)site.call, 0),
             *site_slot = map_slot(&mpi->site_index, (uintptr_t)site.call, where);

    if (*call_slot == NOT_FOUND)
        *call_slot = PUSH(mpi->calls, {site.call, .place = NOT_FOUND, .pending_process = NOT_FOUND});
    if (*site_slot == NOT_FOUND)
        *site_slot = PUSH(mpi->sites, site);
    add_to_totals(model, &mpi->calls.items[*call_slot], record, process);
    add_to_totals(model, &mpi->sites.items[*site_slot], record, process);
    return *site_slot;
}

static void add_sites(struct model *model, struct file_names *names, const struct block *block,
                      struct thread_progress *thread, uint32_t index)
{
    struct process *process = &model->processes.items[index];
    struct mpi_site_record site;

    FOR_EACH_RECORD (site, block) {
        bool is_open = ++thread->sites_read == thread->record.open_site;
        uint64_t open_ns = excess_u64(process->record.seen_at_ns, thread->record.entered_at_ns);
        if (is_open) {
            site.count++;
            site.time_ns += open_ns;
            site.min_ns = min_u64(site.min_ns, open_ns);
            site.max_ns = max_u64(site.max_ns, open_ns);
        }
        if (!site.count)
            continue;
        uint32_t added = add_site(model, names, &site, index);
        PUSH(mpi_of(model)->visits, {index, added, (float)seconds(site.time_ns)});
        *(site.is_outside_phase ? &mpi_of_process(process)->outside_phase_s : &thread->mpi_s) +=
            seconds(site.time_ns);
        if (is_open && seconds(open_ns) >= mpi_of_process(process)->open_s) {
            mpi_of_process(process)->open_site = added + 1;
            mpi_of_process(process)->open_s = seconds(open_ns);
        }
    }
    mpi_of_process(process)->mpi_s = fmax(mpi_of_process(process)->mpi_s, thread->mpi_s);
}

void add_mpi_sites(struct file_process *file)
{
    struct process *process = process_of(file);
    SCOPED struct thread_progress *progress = allocate(file->threads.count, sizeof *progress);

    FOR_EACH (block, file->image->blocks) {
        uint32_t thread = map_find(&file->by_number, block->owner, 0);
        if (thread == NOT_FOUND)
            continue;
        if (block->kind == BLOCK_MPI_THREAD) {
            block_read(block, 0, &progress[thread].record, sizeof progress->record);
            process->record.seen_at_ns =
                max_u64(process->record.seen_at_ns, progress[thread].record.entered_at_ns);
        } else if (block->kind == BLOCK_MPI_SITES) {
            add_sites(file->model, &file->names, block, &progress[thread], file->process);
        }
    }
}

static void close_all_ranks(const struct model *model, struct mpi_totals *totals)
{
    close_rank(model, totals);
    if (totals->ranks < mpi_of(model)->efficiency.ranks)
        totals->rank_min_s = 0;
}

void finish_mpi_sites(struct model *model)
{
    struct mpi_model *mpi = mpi_of(model);

    FOR_EACH (call, mpi->calls)
        close_all_ranks(model, call);
    FOR_EACH (site, mpi->sites) {
        close_all_ranks(model, site);
        if (model->functions.items[inner_function(model, site->place)].origin.parts)
            site->function = function_name(model, inner_function(model, site->place));
    }
}

char *describe_site(const struct mpi_totals *site)
{
    if (!site->source.file)
        return format_string("%.100s", site->function);
    return format_string("%.100s (%s:%d)", site->function, base_name(site->source.file), site->source.line);
}

void mpi_add_overhead(const struct model *model, struct cost_tally *tally)
{
    FOR_EACH (call, mpi_of(model)->calls)
        add_cost(tally, (double)call->count, tally->measured.mpi_wrapper_ns, tally->usual.mpi_wrapper_ns);
}

void free_mpi_sites(struct mpi_model *mpi)
{
    free(mpi->calls.items);
    free(mpi->sites.items);
    free(mpi->visits.items);
    map_free(&mpi->call_index);
    map_free(&mpi->site_index);
}
