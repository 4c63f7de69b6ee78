/* The first screen's figures on MPI. */
#include "cli/output/text/screen.h"
#include "cli/base/numbers.h"
#include "cli/subjects/mpi/load.h"

void render_mpi_summary(const struct model *model, const struct terminal *terminal)
{
    const struct mpi_efficiency *pop = &mpi_of(model)->efficiency;

    if (!pop->ranks || isnan(pop->parallel))
        return;
    double mpi_pct = 100 * pop->mean_mpi_s / (pop->mean_mpi_s + pop->mean_useful_s);
    SCOPED char *time = format_rough_duration(pop->phase_s);
    const char *phase =
        pop->finalised_ranks == pop->ranks ? "from MPI_Init to MPI_Finalize" : "since MPI_Init";
    SCOPED char *split = format_string("%s %s; a mean rank is %.0f%% of it in MPI", time, phase, mpi_pct);
    SCOPED char *factors = format_string("parallel efficiency %.2f = load balance %.2f x communication %.2f",
                                         pop->parallel, pop->load_balance, pop->communication);
    if (pop->ranks < model->job_size)
        append_string(&factors, ", over %u of %u ranks", pop->ranks, model->job_size);
    fputc('\n', terminal->stream);
    print_wrapped(terminal, STYLE_BOLD, "MPI: ", split);
    print_wrapped(terminal, STYLE_PLAIN, "     ", factors);
}
