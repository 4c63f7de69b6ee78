#include "cli/model/description.h"

#include "cli/base/shell.h"
#include "cli/model/endings.h"

static const struct process *first_process(const struct model *model)
{
    const struct process *first = NULL;

    FOR_EACH (process, model->processes)
        if (!first || process->record.start_unix_ns < first->record.start_unix_ns)
            first = process;
    return first;
}

const char *run_command(const struct model *model)
{
    const struct process *process = first_process(model);

    return model->run.command ? model->run.command : process ? process->command : "";
}

char *describe_run_ending(const struct model *model)
{
    const struct process *process = first_process(model),
                         *end = model->processes.items + model->processes.count;

    if (model->run.ending || !process)
        return describe_ending(model->run.ending, model->run.ending_code);
    while (process + 1 < end && was_replaced_by(process, process + 1))
        process++;
    return describe_process_ending(process);
}

const char *measured_quantity(const struct model *model)
{
    return !model->method.event_is_clock ? model->method.event
           : measures_wall_time(model)   ? "wall time"
                                         : "CPU time";
}

char *describe_filters(const struct load_options *options)
{
    char *words = copy_string("");

    if (options->rank != ANY)
        append_string(&words, " --rank %ld", options->rank);
    if (options->pid != ANY)
        append_string(&words, " --pid %ld", options->pid);
    if (options->tid != ANY)
        append_string(&words, " --thread %ld", options->tid);
    if (options->region) {
        /* A name in a sentence reads best in quotes, also where a shell needs none. */
        SCOPED char *name = quote_word(options->region);
        append_string(&words, *name == '\'' ? " --region %s" : " --region '%s'", name);
    }
    return words;
}
