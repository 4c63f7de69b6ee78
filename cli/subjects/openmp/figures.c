/* The figures on OpenMP in the first screen and the summary. */
#include "cli/subjects/mpi/load.h"
#include "cli/subjects/openmp/subject.h"

static double mpi_efficiency(const struct model *model)
{
    return mpi_of(model)->efficiency.ranks ? mpi_of(model)->efficiency.parallel : NAN;
}

static char *describe_use(const struct openmp_efficiency *efficiency, bool tells_serial_share)
{
    if (efficiency->threads == 1)
        return format_string("every region ran with 1 thread");
    if (efficiency->openers)
        return format_string("%u threads open teams of up to %u; load balance %.2f; the serial share and the "
                             "efficiency need a single opener",
                             efficiency->openers, efficiency->threads, openmp_load_balance(efficiency));
    char *line = format_string("up to %u threads; ", efficiency->threads);
    if (tells_serial_share)
        append_string(&line, "%.0f%% of the run is serial; ", 100 * serial_share(efficiency));
    append_string(&line, "load balance %.2f; efficiency %.2f", openmp_load_balance(efficiency),
                  openmp_efficiency(efficiency));
    return line;
}

void print_openmp_figures(const struct model *model, const struct findings *findings,
                          const struct terminal *terminal)
{
    const struct openmp_efficiency *efficiency = &openmp_of(model)->efficiency;
    double mpi = mpi_efficiency(model), openmp = openmp_efficiency(efficiency);

    if (!efficiency->threads || (efficiency->threads > 1 && isnan(openmp_load_balance(efficiency))))
        return;
    SCOPED char *line = describe_use(efficiency, !has_finding(findings, "serial"));
    fputc('\n', terminal->stream);
    print_wrapped(terminal, STYLE_BOLD, "OpenMP: ", line);
    if (!isnan(mpi * openmp) && efficiency->threads > 1) {
        SCOPED char *hybrid = format_string("hybrid parallel efficiency %.2f = MPI %.2f x OpenMP %.2f",
                                            mpi * openmp, mpi, openmp);
        print_wrapped(terminal, STYLE_PLAIN, "        ", hybrid);
    }
}

void add_openmp_figures(const struct model *model, struct table *table)
{
    const struct openmp_efficiency *efficiency = &openmp_of(model)->efficiency;

    add_key(table, "serial_pct", real_cell(100 * serial_share(efficiency)));
    add_key(table, "openmp_load_balance", real_cell(openmp_load_balance(efficiency)));
    add_key(table, "openmp_efficiency", real_cell(openmp_efficiency(efficiency)));
    add_key(table, "hybrid_efficiency", real_cell(openmp_efficiency(efficiency) * mpi_efficiency(model)));
}
