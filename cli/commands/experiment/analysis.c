#include "cli/commands/experiment/analysis.h"

#include <string.h>

#include "cli/base/fail.h"
#include "cli/commands/experiment/losses.h"
#include "common/text.h"

#define SUMMARY(key) "(SELECT value FROM summaries WHERE run_id = m.id AND key = '" key "')"
#define WITH_INTERVAL(value, name) \
    "median(" value ") AS " name "_s, median_low(" value ") AS " name "_low_s, median_high(" value \
    ") AS " name "_high_s"

/* clang-format off */
static const char times_sql[] =
    "SELECT c.id, c.status, c.runs, "
    WITH_INTERVAL("wall_s", "wall") ", min(wall_s) AS wall_min_s, max(wall_s) AS wall_max_s, "
    WITH_INTERVAL("cpu_s", "cpu") ", "
    "median(" SUMMARY("region_coverage_pct") ") AS region_coverage_pct, "
    "max(" SUMMARY("region_coverage_of") ") AS region_coverage_of, "
    "median(" SUMMARY("overhead_pct") ") AS overhead_pct "
    "FROM current_cases c LEFT JOIN measured m ON m.case_id = c.id GROUP BY c.id ORDER BY position";

/* The runs that a failed case did finish are its luckier ones, so it takes no part. */
static const char scaling_sql[] =
    "WITH points AS (SELECT c.id, position, label, series, "
    "  coalesce(ranks, 1) * coalesce(threads, 1) AS workers, "
    WITH_INTERVAL("wall_s", "wall") ", median(" SUMMARY("mpi_phase_s") ") AS mpi_phase_s"
    CASES_AND_RUNS "WHERE c.status IN ('done', 'pending') GROUP BY c.id HAVING NOT max(" HAD_OTHER_RANKS ")), "
    "placed AS (SELECT *, first_value(id) OVER (PARTITION BY series ORDER BY workers, position) AS base_id, "
    "  count(*) OVER (PARTITION BY series) AS size FROM points) "
    "SELECT p.id, p.workers, p.wall_s, b.wall_s / p.wall_s AS speedup, "
    "  CASE WHEN p.id != b.id THEN b.wall_low_s / p.wall_high_s END AS speedup_low, "
    "  CASE WHEN p.id != b.id THEN b.wall_high_s / p.wall_low_s END AS speedup_high, "
    "  b.wall_s / p.wall_s * b.workers / p.workers AS efficiency, "
    "  b.mpi_phase_s / p.mpi_phase_s AS mpi_speedup, substr(b.label, length(b.series) + 2) AS base "
    "FROM placed p JOIN points b ON b.id = p.base_id WHERE size > 1 ORDER BY p.position";

/* A function that a run has no samples of counts as 0 there. */
static const char functions_sql[] =
    "SELECT id, self, self_pct, unit, module, function FROM ("
    "  SELECT c.id, position, function, module, sum(self) / c.runs AS self, "
    "    sum(self_pct) / c.runs AS self_pct, max(" SUMMARY("unit") ") AS unit, "
    "    row_number() OVER (PARTITION BY c.id ORDER BY sum(self) DESC, function) AS place"
    CASES_AND_RUNS "JOIN functions f ON f.run_id = m.id WHERE self > 0 GROUP BY c.id, function, module) "
    "WHERE ?1 = 0 OR place <= ?1 ORDER BY position, place";

static const char regions_sql[] =
    "SELECT id, runs, count, time_s, time_low_s, time_high_s, median_s, median_low_s, median_high_s, name "
    "FROM (SELECT c.id, position, name, count(*) AS runs, CAST(round(median(count)) AS INTEGER) AS count, "
    WITH_INTERVAL("time_s", "time") ", " WITH_INTERVAL("median_s", "median") ", "
    "    row_number() OVER (PARTITION BY c.id ORDER BY median(time_s) DESC, name) AS place"
    CASES_AND_RUNS "JOIN regions r ON r.run_id = m.id GROUP BY c.id, name) "
    "WHERE ?1 = 0 OR place <= ?1 ORDER BY position, place";

static const char runs_sql[] =
    "SELECT c.id, m.id AS run, invocation_id AS invocation, repetition, repetition IS NULL AS warmup, "
    "  started, status, wall_s, cpu_s, " SUMMARY("mpi_phase_s") " AS mpi_phase_s, "
    SUMMARY("region_coverage_pct") " AS region_coverage_pct, ending, output "
    "FROM cases c JOIN runs m ON m.case_id = c.id WHERE position IS NOT NULL ORDER BY m.id";

static const char cases_sql[] =
    "SELECT id, status, runs, repetitions, profile, mixed, command_line FROM current_cases ORDER BY position";
/* clang-format on */

#define FACTS_SQL(table) "SELECT invocation_id AS invocation, key, value FROM " table " ORDER BY rowid"
#define NO_RUNS "Nothing has run yet."

const struct analysis analysis_table[] = {
    {"times", "each case's wall and CPU time, with the median's interval, and its region coverage", times_sql,
     " wall_min_s wall_max_s region_coverage_of overhead_pct ", " runs cpu_low_s cpu_high_s ",
     .if_empty = NO_RUNS},
    {"scaling", "speed-up and efficiency over threads and ranks", scaling_sql, " workers ",
     " wall_s mpi_speedup ", .if_empty = "No command has good runs at two counts of threads or ranks."},
    {"losses", "the functions in which each sweep's largest case loses time against ideal scaling", NULL,
     NULL, " base_s cause module ", 10, "No command has profiles at two counts of threads or ranks.",
     query_losses},
    {"functions", "where each case's time went, as the mean of its runs", functions_sql, " unit ", " module ",
     10, "No run has samples."},
    {"regions", "each case's regions, as the median of its runs", regions_sql, " median_low_s median_high_s ",
     " runs ", 10, "No run has regions. Mark them with hotbin.h."},
    {"runs", "every run in order, warm-ups and failures too", runs_sql, " warmup started mpi_phase_s output ",
     " invocation region_coverage_pct ", .if_empty = NO_RUNS},
    {"cases", "each case's command line, how far it is, and its last profile", cases_sql,
     " mixed command_line ", .if_empty = NO_RUNS},
    {"machine", "the machine, each time that the experiment was started", FACTS_SQL("machine"),
     .if_empty = NO_RUNS},
    {"calibration", "what a sample cost there", FACTS_SQL("calibration"), .if_empty = NO_RUNS},
};
const size_t analysis_count = COUNT_OF(analysis_table);

const struct analysis *find_analysis(const char *name)
{
    return find_named_row(NAMED_ROWS(analysis_table), "view", name);
}

static bool is_listed(const char *name, const char *list)
{
    SCOPED char *word = format_string(" %s ", name);

    return list && strstr(list, word);
}

static struct column describe_column(const struct analysis *analysis, const char *name)
{
    enum column_type type =
        ends_with(name, "_s")     ? (analysis->sql == regions_sql ? COLUMN_DURATION : COLUMN_SECONDS)
        : ends_with(name, "_pct") ? COLUMN_PERCENT
        : is_listed(name, " function name ") ? COLUMN_NAME
        : is_listed(name, " status base verdict cause module started ending profile key value ")
            ? COLUMN_TEXT
            : COLUMN_COUNT;

    return (struct column){name, type, is_listed(name, analysis->extras),
                           is_listed(name, analysis->optionals)};
}

static struct cell copy_cell(struct table *table, struct cell cell)
{
    return cell.kind == CELL_TEXT ? copied_cell(table, cell.text) : cell;
}

/* A swept whole number is a number in JSON too. */
#define AS_TYPED \
    "CASE WHEN CAST(abs(CAST(value AS INTEGER) % 1000000000000000) AS TEXT) = value THEN CAST(value AS " \
    "INTEGER) ELSE value END"

static void add_case_cells(const struct database *results, struct cell id, struct table *table)
{
    SCOPED_TABLE identity =
        QUERY(results, "SELECT label, command, ranks, threads FROM cases WHERE id = ?", id);
    SCOPED_TABLE values =
        QUERY(results,
              "SELECT (SELECT " AS_TYPED " FROM parameters WHERE case_id = ? AND name = s.name) "
              "FROM temp.sweeps s ORDER BY name",
              id);

    FOR_EACH (cell, identity.cells)
        PUSH(table->cells, copy_cell(table, *cell));
    FOR_EACH (cell, values.cells)
        PUSH(table->cells, copy_cell(table, *cell));
}

static void add_case_columns(const struct database *results, struct table *table)
{
    EXECUTE(results,
            "CREATE TEMP TABLE IF NOT EXISTS sweeps AS SELECT DISTINCT name FROM parameters JOIN cases "
            "ON id = case_id WHERE position IS NOT NULL AND name NOT IN ('ranks', 'threads')");
    SCOPED_TABLE names = QUERY(results, "SELECT 'sweep.' || name FROM temp.sweeps ORDER BY name");

    ADD_COLUMNS(table, {"case", COLUMN_TEXT}, {"command", COLUMN_TEXT, true}, {"ranks", COLUMN_ID, true},
                {"threads", COLUMN_ID, true});
    FOR_EACH (name, names.cells)
        ADD_COLUMNS(table, {intern(&table->strings, cell_string(*name)), COLUMN_TEXT, true});
}

struct table build_analysis(const struct database *results, const struct analysis *analysis, size_t top)
{
    SCOPED_TABLE rows = analysis->query
                            ? analysis->query(results, top)
                            : database_query(results, analysis->sql, (struct cell[]){integer_cell(top)},
                                             analysis->text_rows != 0);
    bool has_cases = strcmp(rows.columns.items[0].name, "id") == 0;
    struct table table = {0};

    if (has_cases)
        add_case_columns(results, &table);
    for (size_t i = has_cases; i < rows.columns.count; i++)
        ADD_COLUMNS(&table, describe_column(analysis, intern(&table.strings, rows.columns.items[i].name)));
    FOR_EACH_ROW (row, rows) {
        if (has_cases)
            add_case_cells(results, row[0], &table);
        for (size_t i = has_cases; i < rows.columns.count; i++)
            PUSH(table.cells, copy_cell(&table, row[i]));
    }
    return table;
}
