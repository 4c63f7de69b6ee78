#include "cli/subjects/openmp/subject.h"

#include "cli/model/file_process.h"

static double covered_share(const struct model *model)
{
    return 1 - serial_share(&openmp_of(model)->efficiency);
}

static void describe_run(struct run *run)
{
    uint64_t executions = 0;

    run->team_threads = openmp_of(run->model)->efficiency.threads;
    FOR_EACH (construct, openmp_of(run->model)->constructs)
        executions += construct->count;
    PUSH(run->timed, {"openmp", "OpenMP construct", executions});
}

static const char *next_view(const struct model *model)
{
    return openmp_of(model)->efficiency.threads > 1 ? "openmp" : NULL;
}

static void finish(struct model *model)
{
    openmp_model_finish(model);
    add_openmp_spans(model);
}

/* libgomp sleeps in system calls of its own. A worker waits whenever it does not work, and a thread that
 * opens teams does so only inside them. */
static double timed_waits_s(const struct file_process *file, const struct file_thread *thread, double life_s)
{
    uint64_t work_ns = 0, opened_ns = 0;
    bool is_worker = false;
    struct openmp_record record;

    FOR_EACH (block, file->image->blocks) {
        if (block->kind != BLOCK_OPENMP_CONSTRUCTS || block->owner != thread->number)
            continue;
        FOR_EACH_RECORD (record, block) {
            if (!opens_team(record.code.kind))
                continue;
            close_open_stretches(&record, process_of(file)->record.seen_at_ns);
            is_worker |= record.thread_number > 0;
            work_ns += record.spent_ns[STATE_WORK];
            opened_ns += record.time_ns;
        }
    }
    return (is_worker ? life_s : seconds(opened_ns)) - seconds(work_ns);
}

/* Where no mark tells the runtime's waits from its work, as with --skip openmp, both count as the second. */
static const struct category categories[] = {
    {"OpenMP waiting", TINT_WAITING, NULL, "[[]OpenMP wait]", REACH_WAITS, .timed_s = timed_waits_s},
    {"OpenMP runtime", TINT_PARALLEL, "libgomp*,libomp.*,libomp-*,libiomp5*,libnvomp*", "[[]OpenMP runtime]"},
    {NULL}};

const struct subject openmp_subject = {
    .name = "openmp",
    .whole_run_title = "OpenMP",
    .state_bytes = sizeof(struct openmp_model),
    .add_process = openmp_model_add,
    .finish = finish,
    .add_overhead = openmp_add_overhead,
    .free = openmp_model_free,
    .covered_share = covered_share,
    .covered_part = "OpenMP regions",
    .categories = categories,
    .views = openmp_views,
    .rules = openmp_rules,
    .exporters = openmp_exporters,
    .page = &openmp_page,
    .describe_run = describe_run,
    .add_figures = add_openmp_figures,
    .print_figures = print_openmp_figures,
    .next_view = next_view,
    .spans = &openmp_spans,
    .runtime_marks =
        (const char *const[ALL_MARKS]){
            [MARK_OPENMP_WAIT] = "[OpenMP wait]", [MARK_OPENMP_RUNTIME] = "[OpenMP runtime]"},
};
