#include "cli/subjects/energy/subject.h"

#include "cli/subjects/energy/poller/poller.h"
#include "cli/subjects/energy/poller/source.h"
#include "common/subjects/energy/meeting.h"

static void append_run_options(const struct model *model, char **command)
{
    if (energy_of(model)->job.total.joules > 0)
        append_string(command, " --energy");
}

static const char *next_view(const struct model *model)
{
    return energy_of(model)->job.total.joules > 0 ? "power" : NULL;
}

static struct diagnosis diagnose(void)
{
    struct energy_source source;
    char *sentence = energy_source_open(getenv("HOTBIN_POWERCAP_DIR"), &source);

    if (sentence)
        return (struct diagnosis){VERDICT_NO, "--energy", sentence};
    sentence = format_string("RAPL through %s:", source.name);
    FOR_EACH (domain, source.domains)
        append_string(&sentence, "%s %s%s", domain == source.domains.items ? "" : ",", domain->record.name,
                      domain->record.error ? " (unreadable)" : "");
    append_string(&sentence, ".");
    free(source.domains.items);
    return (struct diagnosis){VERDICT_OK, "--energy", sentence};
}

const struct subject energy_subject = {
    .name = "energy",
    .whole_run_title = "energy",
    .state_bytes = sizeof(struct energy_model),
    .claim_file = energy_model_add,
    .finish = energy_model_finish,
    .finishes_last = true,
    .free = energy_model_free,
    .views = energy_views,
    .exporters = energy_exporters,
    .page = &energy_page,
    .append_run_options = append_run_options,
    .add_usage = add_energy_usage,
    .print_figures = print_energy_figures,
    .next_view = next_view,
    .prepare_run = export_powercap_folder,
    .begin_run = run_energy_begin,
    .end_run = run_energy_end,
    .diagnose = diagnose,
    .command = POLLER_COMMAND,
    .command_main = poll_energy_main,
};
