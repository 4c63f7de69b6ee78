/* The first screen's answer to "who waits, and for whom". */
#include <string.h>

#include "cli/load/names.h"
#include "cli/render/screen.h"

struct surplus {
    uint32_t function;
    double own, others;
};

/* A shorter delay is noise, and too few samples could explain it. */
#define NOTICEABLE_S 0.02

static int compare_surplus(const void *left, const void *right)
{
    const struct surplus *a = left, *b = right;

    return COMPARE(b->own - b->others, a->own - a->others);
}

static bool is_mpi_call(const struct model *model, uint32_t function)
{
    return map_find(&model->mpi.call_index, (uintptr_t)function_name(model, function), 0) != NOT_FOUND;
}

/* Appends the functions in which the rank spends clearly more than the others do on average. */
static void explain_lateness(const struct model *model, int32_t rank, double late_s, char **sentence)
{
    enum { MAX_NAMED = 3, NAME_WIDTH = 60 };
    SCOPED double *others = allocate(model->functions.count, sizeof *others);
    VECTOR(struct surplus) surpluses = {0};
    size_t named = 0;

    FOR_EACH (share, model->rank_shares)
        others[share->function] += share->rank == rank ? 0 : share->self / (model->rank_count - 1);
    FOR_EACH (share, model->rank_shares)
        if (share->rank == rank && !is_mpi_call(model, share->function) &&
            share->self - others[share->function] > fmax(0.1 * late_s, NOTICEABLE_S / 2))
            PUSH(surpluses, {share->function, share->self, others[share->function]});
    SORT(surpluses, compare_surplus);
    for (; named < surpluses.count && named < MAX_NAMED; named++) {
        const struct surplus *surplus = &surpluses.items[named];
        SCOPED char *name = shorten_name(function_name(model, surplus->function), NAME_WIDTH);
        append_string(sentence, "%s %s (%.2f s against %.2f)",
                      named ? "," : " It spends more than they do in", name, surplus->own, surplus->others);
    }
    append_string(sentence, "%s",
                  named                       ? "."
                  : measures_wall_time(model) ? ""
                                              : " No function's CPU time explains that: it may sleep, do I/O "
                                                "or share a core. Try --source wall.");
    free(surpluses.items);
}

static void print_waiting(const struct model *model, const struct terminal *terminal)
{
    const double balanced = 0.95;
    const struct mpi_efficiency *pop = &model->mpi.efficiency;

    if (pop->ranks < 2 || model->rank_count < 2 || !(pop->load_balance < balanced))
        return;
    double late_s = (pop->max_useful_s - pop->mean_useful_s) * pop->ranks / (pop->ranks - 1);
    if (late_s < NOTICEABLE_S)
        return;
    SCOPED char *sentence =
        format_string("The others wait for rank %d, which is outside MPI %.2f s longer than their mean.",
                      pop->slowest_rank, late_s);
    if (model->method.event_is_clock)
        explain_lateness(model, pop->slowest_rank, late_s, &sentence);
    print_wrapped(terminal, STYLE_PLAIN, "     ", sentence);
}

static void print_costliest_site(const struct model *model, const struct terminal *terminal)
{
    const struct mpi_totals *worst = NULL;
    double all_s = 0;

    FOR_EACH (site, model->mpi.sites) {
        if (site->is_outside_phase)
            continue;
        all_s += site->time_s;
        worst = !worst || site->time_s > worst->time_s ? site : worst;
    }
    if (!worst || all_s <= 0)
        return;
    SCOPED char *caller = describe_site(worst);
    SCOPED char *sentence = format_string("%.0f%% of the MPI time is in %s, called from %s.",
                                          100 * worst->time_s / all_s, worst->call, caller);
    print_wrapped(terminal, STYLE_PLAIN, "     ", sentence);
}

void render_mpi_summary(const struct model *model, const struct terminal *terminal)
{
    const double negligible_pct = 2;
    const struct mpi_efficiency *pop = &model->mpi.efficiency;

    if (!pop->ranks || isnan(pop->parallel))
        return;
    double mpi_pct = 100 * pop->mean_mpi_s / (pop->mean_mpi_s + pop->mean_useful_s);
    int digits = pop->phase_s < 0.01 ? 6 : pop->phase_s < 1 ? 3 : 2;
    const char *phase =
        pop->finalised_ranks == pop->ranks ? "from MPI_Init to MPI_Finalize" : "since MPI_Init";
    SCOPED char *split = format_string(
        "%.*f s %s; a mean rank has %.*f s compute (%.0f%%) and %.*f s MPI (%.0f%%)", digits, pop->phase_s,
        phase, digits, pop->mean_useful_s, 100 - mpi_pct, digits, pop->mean_mpi_s, mpi_pct);
    SCOPED char *factors =
        format_string("parallel efficiency %.2f = load balance %.2f x communication efficiency %.2f",
                      pop->parallel, pop->load_balance, pop->communication);
    if (pop->ranks < model->job_size)
        append_string(&factors, ", over %u of %u ranks", pop->ranks, model->job_size);
    fputc('\n', terminal->stream);
    print_wrapped(terminal, STYLE_BOLD, "MPI: ", split);
    print_wrapped(terminal, STYLE_PLAIN, "     ", factors);
    if (mpi_pct >= negligible_pct)
        print_costliest_site(model, terminal);
    print_waiting(model, terminal);
}
