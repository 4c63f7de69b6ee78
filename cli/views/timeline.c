/* The view of what happened when. */
#include "cli/views/views.h"

void timeline_view(const struct view_request *request, struct table *table)
{
    static const char *const kinds[TRACE_KIND_COUNT] = {"sample", "mpi", "region"};
    const struct model *model = request->model;

    ADD_COLUMNS(table, {"rank", COLUMN_ID}, {"pid", COLUMN_ID}, {"tid", COLUMN_ID}, {"kind", COLUMN_TEXT},
                {"name", COLUMN_NAME}, {"begin_s", COLUMN_SECONDS}, {"time_s", COLUMN_DURATION});
    FOR_EACH (event, model->trace.events) {
        const struct thread *thread = &model->threads.items[event->thread];
        const struct process_record *process = &model->processes.items[thread->process].record;
        ADD_CELLS(
            table, id_cell(process->rank), integer_cell(process->pid), integer_cell(thread->record.tid),
            text_cell(kinds[event->kind]), text_cell(event->name),
            real_cell(seconds(excess_u64(event->end_unix_ns - event->duration_ns, model->start_unix_ns))),
            real_cell(event->kind != TRACE_SAMPLE || model->method.event_is_clock
                          ? seconds(event->duration_ns)
                          : NAN));
    }
}
