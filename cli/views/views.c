#include "cli/views/views.h"

#include <string.h>

#include "cli/base/fail.h"
#include "cli/model/names.h"

#define NO_ENERGY "This profile has no energy: it was run without --energy, or its warning says why."
#define NO_MPI "This profile has no MPI calls, or none that this view shows."
#define NO_OPENMP "This profile has no OpenMP regions."
#define NO_REGIONS "This profile has no regions. Mark some with hotbin_region_begin and hotbin_region_end."
#define NO_RANKS "This profile has no MPI ranks."

const struct view view_table[] = {
    {"functions", "where the time went, with callees (total) and without (self); the default", functions_view,
     DETAIL_INLINED, 20, .filters_by_function = true},
    {"findings", "up to five conclusions, each with its evidence and the command that shows more",
     findings_view, DETAIL_INLINED},
    {"summary", "what ran, how it was measured, and the totals", summary_view, DETAIL_FUNCTIONS},
    {"lines", "source lines, for code that was built with -g", lines_view, DETAIL_INLINED, 30,
     .filters_by_function = true},
    {"addresses", "the histogram of addresses or buckets; given several profiles, side by side",
     addresses_view, DETAIL_INLINED, 30, .compares = true, .filters_by_function = true},
    {"modules", "the executable and its libraries", modules_view, DETAIL_NO_NAMES, 30},
    {"tree", "the call tree, from the roots down", tree_view, DETAIL_INLINED, 50,
     .filters_by_function = true},
    {"callers", "each function's callers, from it up", callers_view, DETAIL_INLINED, 50,
     .filters_by_function = true},
    {"threads", "each thread's CPU time and samples", threads_view, DETAIL_FUNCTIONS, 50},
    {"processes", "each process, and how it ended", processes_view, DETAIL_NO_NAMES, 50},
    {"ranks", "each MPI rank's wall, CPU and MPI time", ranks_view, DETAIL_INLINED, 64, .if_empty = NO_RANKS},
    {"imbalance", "the functions whose time differs most between ranks", imbalance_view, DETAIL_INLINED, 20,
     .filters_by_function = true, .if_empty = NO_RANKS},
    {"mpi", "each MPI call's count, time and bytes", mpi_view, DETAIL_FUNCTIONS, 30, .if_empty = NO_MPI},
    {"mpi-sites", "the same for each place that makes the call", mpi_sites_view, DETAIL_INLINED, 30,
     .if_empty = NO_MPI},
    {"mpi-pairs", "point-to-point traffic between ranks", mpi_pairs_view, DETAIL_FUNCTIONS, 30,
     .if_empty = NO_MPI},
    {"mpi-sizes", "each call's histogram of message sizes", mpi_sizes_view, DETAIL_FUNCTIONS, 50,
     .if_empty = NO_MPI},
    {"mpi-site-sizes", "the same for each place that makes the call", mpi_site_sizes_view, DETAIL_INLINED, 50,
     .if_empty = NO_MPI},
    {"openmp", "each OpenMP region's executions, work and waiting", openmp_view, DETAIL_INLINED, 30,
     .if_empty = NO_OPENMP},
    {"openmp-threads", "each thread's work in a region, and what it waited for", openmp_threads_view,
     DETAIL_INLINED, 50, .if_empty = NO_OPENMP},
    {"openmp-teams", "each parallel region's time by team size, and the best size", openmp_teams_view,
     DETAIL_INLINED, 30, .if_empty = NO_OPENMP},
    {"regions", "each region of hotbin.h: its count, time, median and percentiles", regions_view,
     DETAIL_NO_NAMES, 30, .if_empty = NO_REGIONS},
    {"region-times", "each region's histogram of durations", region_times_view, DETAIL_NO_NAMES, 50,
     .if_empty = NO_REGIONS},
    {"counters", "each function's events and metrics, from a run with --count", counters_view, DETAIL_INLINED,
     20, .filters_by_function = true,
     .if_empty = "This profile has no counts. Run with --count, as in '--count ipc,faults'."},
    {"timeline", "each sample, MPI call and region with its time, from a run with --trace", timeline_view,
     DETAIL_INLINED, 50, .reads_trace = true, .if_empty = "This profile has no trace. Run with --trace."},
    {"trace", "each execution of an OpenMP region, from a run with --trace", trace_view, DETAIL_INLINED, 50,
     .reads_trace = true, .if_empty = "This profile has no trace. Run an OpenMP program with --trace."},
    {"energy", "each domain's joules and watts, from a run with --energy", energy_view, DETAIL_NO_NAMES, 50,
     .if_empty = NO_ENERGY},
    {"power", "watts over time, and the function that ran most in each interval", power_view, DETAIL_INLINED,
     100, .reads_trace = true, .if_empty = NO_ENERGY},
};
const size_t view_count = COUNT_OF(view_table);

const struct view *find_view(const char *name)
{
    return find_named_row(NAMED_ROWS(view_table), "view", name);
}

struct table build_view(const struct view *view, const struct view_request *request)
{
    struct table table = {.weights_are_events = !request->model->method.event_is_clock};

    view->build(request, &table);
    if (request->top)
        table_keep_first(&table, request->top);
    return table;
}

bool request_wants(const struct view_request *request, uint32_t function)
{
    return !request->function || strstr(function_name(request->model, function), request->function);
}
