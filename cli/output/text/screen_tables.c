/* The first screen's short tables of counts and regions. */
#include "cli/output/text/render.h"
#include "cli/output/text/screen.h"
#include "cli/subjects/regions/load.h"

enum { ROWS = 5 };

static void print_short_view(const struct view_request *request, const char *name, FILE *stream)
{
    SCOPED_TABLE table =
        build_view(find_view(name), &(struct view_request){request->model, .top = ROWS, request->function});

    if (table_rows(&table)) {
        render_text(&table, stream);
        fputc('\n', stream);
    }
}

void render_screen_tables(const struct view_request *request, FILE *stream)
{
    const struct region_model *regions = regions_of(request->model);
    const char *pattern = request->model->options.coverage_pattern;
    struct terminal terminal = terminal_for(stream);

    print_short_view(request, "counters", stream);
    if (!isnan(regions->coverage_pct) && (pattern || regions->list.count)) {
        SCOPED char *sentence =
            pattern ? format_string("%.1f%% of the run is in functions that match '%s'",
                                    regions->coverage_pct, pattern)
                    : format_string("%.1f%% of the run is inside regions", regions->coverage_pct);
        print_wrapped(&terminal, STYLE_BOLD, "coverage: ", sentence);
    }
    print_short_view(request, "regions", stream);
}
