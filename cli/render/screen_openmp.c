/* The first screen's answer to "how well are the threads used". */
#include "cli/load/notes.h"
#include "cli/render/screen.h"

static void print_worst_region(const struct model *model, const struct terminal *terminal)
{
    const double negligible = 0.01;
    const struct openmp_efficiency *efficiency = &model->openmp.efficiency;
    const struct openmp_region *worst = NULL;

    FOR_EACH (region, model->openmp.regions)
        if (opens_team(region->kind) && (!worst || waiting_s(&region->times) > waiting_s(&worst->times)))
            worst = region;
    if (!worst || efficiency->threads == 1 ||
        waiting_s(&worst->times) < negligible * efficiency->run_s * efficiency->threads)
        return;
    struct openmp_region named = *worst;
    SCOPED char *function = shorten_name(worst->function, terminal->width / 2);
    named.function = function;
    SCOPED char *region = describe_region(&named);
    double wait_s = waiting_s(&worst->times);
    SCOPED char *sentence =
        format_string("most waiting: %s, %.2f s, which is %.0f%% of its threads' time", region, wait_s,
                      100 * wait_s / (wait_s + worst->times.spent_s[STATE_WORK]));
    print_wrapped(terminal, STYLE_PLAIN, "        ", sentence);
}

static char *describe_use(const struct openmp_efficiency *efficiency)
{
    if (efficiency->threads == 1)
        return format_string("every region ran with 1 thread");
    if (efficiency->openers)
        return format_string("%u threads open teams of up to %u; load balance %.2f; the serial share and the "
                             "efficiency need a single opener",
                             efficiency->openers, efficiency->threads, openmp_load_balance(efficiency));
    return format_string("up to %u threads; %.0f%% of the run is serial; load balance %.2f; efficiency %.2f",
                         efficiency->threads, 100 * serial_share(efficiency), openmp_load_balance(efficiency),
                         openmp_efficiency(efficiency));
}

void render_openmp_summary(const struct model *model, const struct terminal *terminal)
{
    const struct openmp_efficiency *efficiency = &model->openmp.efficiency;
    double mpi = model->mpi.efficiency.ranks ? model->mpi.efficiency.parallel : NAN,
           openmp = openmp_efficiency(efficiency);

    if (!efficiency->threads || (efficiency->threads > 1 && isnan(openmp_load_balance(efficiency))))
        return;
    SCOPED char *line = describe_use(efficiency);
    fputc('\n', terminal->stream);
    print_wrapped(terminal, STYLE_BOLD, "OpenMP: ", line);
    if (!isnan(mpi * openmp) && efficiency->threads > 1) {
        SCOPED char *hybrid = format_string("hybrid parallel efficiency %.2f = MPI %.2f x OpenMP %.2f",
                                            mpi * openmp, mpi, openmp);
        print_wrapped(terminal, STYLE_PLAIN, "        ", hybrid);
    }
    print_worst_region(model, terminal);
}
