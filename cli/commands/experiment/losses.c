#include "cli/commands/experiment/losses.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/shell.h"
#include "cli/commands/scaling/runs.h"
#include "cli/commands/scaling/screen.h"
#include "cli/output/text/output.h"
#include "cli/read/folder.h"

enum { ID, SERIES, BASE_PROFILE, PROFILE, BASE_THREADS, THREADS };

/* Each sweep's largest case beside its base, of those whose latest run was measured and profiled. */
static const char pairs_sql[] =
    "WITH points AS (SELECT id, position, series, profile, coalesce(threads, 0) AS threads, "
    "  coalesce(ranks, 1) * coalesce(threads, 1) AS workers FROM current_cases "
    "  WHERE profile IS NOT NULL AND status IN ('done', 'pending') AND last_run_id IN "
    "  (SELECT run_id FROM summaries GROUP BY run_id HAVING NOT max(key = 'not_one_job'))), "
    "ends AS (SELECT DISTINCT first_value(id) OVER (PARTITION BY series ORDER BY workers, position) AS "
    "base_id, "
    "  first_value(id) OVER (PARTITION BY series ORDER BY workers DESC, position DESC) AS id FROM points) "
    "SELECT p.id, p.series, b.profile, p.profile, b.threads, p.threads FROM ends JOIN points p USING (id) "
    "JOIN points b ON b.id = base_id WHERE p.workers > b.workers ORDER BY p.position";

/* Returns what stands in the way, or NULL. The study must be freed either way. */
static char *open_pair(const struct database *results, const struct cell *pair, struct study *study)
{
    const char *beside = sqlite3_db_filename(results->handle, "main");
    SCOPED char *base = sibling_path(beside, cell_string(pair[BASE_PROFILE])),
                *target = sibling_path(beside, cell_string(pair[PROFILE]));
    const uint32_t threads[] = {pair[BASE_THREADS].integer, pair[THREADS].integer};

    *study = (struct study){0};
    if (!folder_holds_profile(base) || !folder_holds_profile(target))
        return copy_string("its profiles are no longer beside the results.");
    return open_study(study, &(struct study_request){(const char *[]){base, target},
                                                     2,
                                                     {ANY, ANY, ANY, DETAIL_INLINED},
                                                     threads,
                                                     COUNT_OF(threads),
                                                     .are_per_rank = true,
                                                     .counts_launcher = true});
}

static char *describe_problem(const struct cell *pair, const char *problem)
{
    return format_string("%s has no losses by function: %s", cell_string(pair[SERIES]), problem);
}

struct table query_losses(const struct database *results, size_t top)
{
    SCOPED_TABLE pairs = QUERY(results, pairs_sql);
    struct table table = {0};

    ADD_COLUMNS(&table, {"id"}, {"loss_s"}, {"base_s"}, {"time_s"}, {"noise_s"}, {"verdict"}, {"cause"},
                {"module"}, {"function"});
    FOR_EACH_ROW (pair, pairs) {
        struct study study;
        SCOPED char *problem = open_pair(results, pair, &study),
                    *why = problem ? describe_problem(pair, problem) : NULL;
        SCOPED_TABLE rows = {0};
        if (why)
            warn_user("%s", why);
        else
            functions_table(&study, LAYOUT_OF_RUNS, &rows);
        table_keep_first(&rows, top ? top : SIZE_MAX);
        for (size_t row = 0; row < table_rows(&rows); row++) {
            ADD_CELLS(&table, pair[ID]);
            for (size_t i = 1; i < rows.columns.count; i++) {
                struct cell cell = table_row(&rows, row)[i];
                ADD_CELLS(&table, cell.kind == CELL_TEXT ? copied_cell(&table, cell.text) : cell);
            }
            ADD_CELLS(&table, copied_cell(&table, table_row(&rows, row)[0].text));
        }
        study_free(&study);
    }
    return table;
}

static void print_pair(const struct study *study, size_t top, const struct terminal *terminal)
{
    SCOPED_TABLE rows = {0};
    SCOPED char *command = copy_string("hotbin scaling");

    print_causes(study, terminal);
    functions_table(study, LAYOUT_OF_POINTS, &rows);
    table_keep_first(&rows, top ? top : SIZE_MAX);
    rows.hidden_rows = 0;
    render_text(&rows, terminal->stream);
    FOR_EACH (run, study->runs) {
        SCOPED char *path = typed_path(run->name);
        append_string(&command, " %s", path);
    }
    print_next_command(command, terminal);
}

void print_losses(const struct database *results, size_t top, const struct terminal *terminal)
{
    enum { MOST_SWEEPS = 4 };
    SCOPED_TABLE pairs = QUERY(results, pairs_sql);

    table_keep_first(&pairs, MOST_SWEEPS);
    FOR_EACH_ROW (pair, pairs) {
        struct study study;
        SCOPED char *problem = open_pair(results, pair, &study);
        SCOPED char *heading =
            problem ? describe_problem(pair, problem)
                    : format_string("Loss of %s: in the latest run of each case, in seconds per worker",
                                    cell_string(pair[SERIES]));
        fputc('\n', terminal->stream);
        print_wrapped(terminal, STYLE_PLAIN, "", heading);
        if (!problem)
            print_pair(&study, top, terminal);
        study_free(&study);
    }
    if (pairs.hidden_rows)
        fprintf(terminal->stream, "(%zu more sweeps are in --view losses)\n", pairs.hidden_rows);
}
