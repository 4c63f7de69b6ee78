#include "cli/commands/experiment/overview.h"

#include <string.h>

#include "cli/base/shell.h"
#include "cli/commands/experiment/analysis.h"
#include "cli/commands/experiment/losses.h"
#include "cli/model/subject.h"
#include "cli/output/text/render.h"

enum { MAX_SENTENCES = 5, MAX_FAILURES = 10, OUTPUT_LINES = 15 };

static const struct {
    const char *view, *heading;
} parts[] = {
    {"times", "Time: the median of the runs, and its 95% interval"},
    {"scaling", "Scaling: against the base, which is the same case on the fewest threads and ranks"},
    {"regions", "Regions: the median of the runs"},
    {"functions", "Top functions: the mean of the runs"},
};

#define OTHERS \
    "CASE WHEN count(DISTINCT c.id) > 1 THEN ' and ' || (count(DISTINCT c.id) - 1) || ' other case' || " \
    "CASE WHEN count(DISTINCT c.id) > 2 THEN 's' ELSE '' END ELSE '' END"
/* The first of a group, whose row the other columns then come from. */
#define CASES "substr(min(printf('%08d', position) || label), 9) || " OTHERS " || ': '"

/* Each row of each query is a sentence. */
static const struct {
    bool is_warning;
    const char *sql;
} caveats[] = {
    /* clang-format off */
    {true, "SELECT " CASES " || 'runs from other conditions are mixed in: ' || mixed || '. --redo measures "
           "anew.' FROM current_cases c WHERE mixed IS NOT NULL GROUP BY mixed"},
    {true, "SELECT " CASES " || 'not finished. Running the experiment again adds the missing runs, ' || "
           "sum(repetitions - runs) || ' in all.' FROM current_cases c WHERE status = 'pending' GROUP BY "
           "status"},
    {true, "SELECT " CASES " || 'failed before, and was tried again. The failed runs are in --view runs.' "
           "FROM current_cases c WHERE status IN ('done', 'pending') AND EXISTS (SELECT * FROM runs "
           "WHERE case_id = c.id AND status != 'ok') GROUP BY position > 0"},
    {true, "SELECT " CASES " || 'processes outlived the command, and were ended. Its wall time ends with "
           "the command.'" CASES_AND_RUNS "WHERE leftovers GROUP BY position > 0"},
    {true, "SELECT " CASES " || 'no process was profiled, so there are only times. Is the program linked "
           "statically?'" CASES_AND_RUNS "WHERE m.id NOT IN (SELECT run_id FROM summaries) GROUP BY "
           "position > 0"},
    {true, "SELECT " CASES " || value" CASES_AND_RUNS "JOIN summaries ON run_id = m.id WHERE key GLOB "
           "'warning_*' GROUP BY without_digits(value)"},
    {true, "SELECT " CASES " || 'did not run as one job of that many ranks, and so has no speed-up. Is the launcher "
           "that of the program''s own MPI?'" CASES_AND_RUNS "WHERE " HAD_OTHER_RANKS " GROUP BY position > 0"},
    {true, "SELECT printf('The load average was %.1f on %d CPUs at the start, so other work may have slowed "
           "the runs.', max(l.value), u.value) FROM machine l JOIN machine u USING (invocation_id) WHERE "
           "l.key = 'load_average' AND u.key = 'online_cpus' AND l.value > u.value AND invocation_id IN "
           "(SELECT invocation_id" CASES_AND_RUNS ") GROUP BY l.key"},
    {false, "SELECT " CASES " || 'coverage is the share of the run in ' || covered_part(value) || '.'"
            CASES_AND_RUNS "JOIN summaries ON run_id = m.id WHERE key = 'region_coverage_of' GROUP BY value"},
    {false, "SELECT " CASES " || 'the median has a 95% interval only from 6 runs on. Raise repetitions, and "
            "run the experiment again.' FROM current_cases c WHERE status = 'done' AND runs < 6 GROUP BY "
            "status"},
    {false, "SELECT 'These runs are from ' || count(DISTINCT invocation_id) || ' invocations, and are "
            "interleaved only within each.'" CASES_AND_RUNS "GROUP BY position > 0 HAVING count(DISTINCT "
            "invocation_id) > 1"},
    {false, "SELECT 'Runs of cases that were changed or removed are kept but not shown: ' || count(*) || '.' "
            "FROM cases c JOIN measured ON case_id = c.id WHERE position IS NULL GROUP BY position"},
    /* clang-format on */
};

/* So that the same warning with other figures in it is shown once. */
static void without_digits(sqlite3_context *context, int count, sqlite3_value **values)
{
    const char *text = count ? (const char *)sqlite3_value_text(*values) : NULL;
    char *copy = copy_string(text ? text : ""), *end = copy;

    for (const char *letter = copy; *letter; letter++)
        if (!strchr("0123456789", *letter))
            *end++ = *letter;
    sqlite3_result_text(context, copy, (int)(end - copy), free);
}

/* The summary's word for what the coverage is of, as a phrase. */
static void covered_part(sqlite3_context *context, int count, sqlite3_value **values)
{
    const char *word = count && sqlite3_value_text(*values) ? (const char *)sqlite3_value_text(*values) : "";
    const char *phrase =
        strcmp(word, "functions") == 0 ? "the functions that match its pattern" : "marked regions";

    FOR_EACH_SUBJECT (subject, covered_part)
        phrase = strcmp(word, subject->name) == 0 ? subject->covered_part : phrase;
    sqlite3_result_text(context, phrase, -1, SQLITE_STATIC);
}

static void print_last_lines(const char *output, FILE *stream)
{
    SCOPED char *copy = copy_string(output);
    VECTOR(const char *) lines = {0};

    for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));)
        if (*line)
            PUSH(lines, line);
    for (size_t i = excess_u64(lines.count, OUTPUT_LINES); i < lines.count; i++) {
        fputs("  | ", stream);
        print_safely(stream, lines.items[i]);
        fputc('\n', stream);
    }
    free(lines.items);
}

static void print_failures(const struct database *results, const struct terminal *terminal)
{
    SCOPED_TABLE failures =
        QUERY(results, "SELECT label || ': ' || ending || '.', output FROM current_cases c "
                       "JOIN runs r ON r.id = last_run_id WHERE c.status IN ('failed', 'timeout') "
                       "ORDER BY position");
    size_t count = table_rows(&failures);

    for (size_t i = 0; i < min_u64(count, MAX_FAILURES); i++) {
        print_wrapped(terminal, STYLE_WARNING, "failed: ", cell_string(table_row(&failures, i)[0]));
        print_last_lines(cell_string(table_row(&failures, i)[1]), terminal->stream);
    }
    if (count > MAX_FAILURES)
        fprintf(terminal->stream, "(%zu more failed; see --view runs)\n", count - MAX_FAILURES);
    if (count)
        print_wrapped(
            terminal, STYLE_DIM, "note: ",
            "A case stops at its first failure. It runs again once it is changed, or with --retry.");
}

void print_caveats(const struct database *results, FILE *stream)
{
    struct terminal terminal = terminal_for(stream);

    sqlite3_create_function(results->handle, "without_digits", 1, SQLITE_UTF8, NULL, without_digits, NULL,
                            NULL);
    sqlite3_create_function(results->handle, "covered_part", 1, SQLITE_UTF8, NULL, covered_part, NULL, NULL);
    print_failures(results, &terminal);
    for (size_t i = 0; i < COUNT_OF(caveats); i++) {
        SCOPED_TABLE sentences = QUERY(results, caveats[i].sql);
        bool is_warning = caveats[i].is_warning;
        table_keep_first(&sentences, MAX_SENTENCES);
        FOR_EACH (sentence, sentences.cells)
            print_wrapped(&terminal, is_warning ? STYLE_WARNING : STYLE_DIM,
                          is_warning ? "warning: " : "note: ", cell_string(*sentence));
        if (sentences.hidden_rows)
            fprintf(stream, "(%zu more like these are in the results file)\n", sentences.hidden_rows);
    }
}

void render_analysis(struct table *table, FILE *stream)
{
    FOR_EACH (column, table->columns)
        if (strcmp(column->name, "region_coverage_pct") == 0)
            column->name = "coverage";
    render_text(table, stream);
}

static void print_origin(const struct database *results, const struct terminal *terminal)
{
    SCOPED_TABLE origin = QUERY(
        results,
        "WITH facts AS (SELECT * FROM machine WHERE invocation_id = (SELECT max(id) FROM invocations)) "
        "SELECT ?1 || ': ' || (SELECT sum(runs) FROM current_cases) || ' measured runs on ' || value || "
        "coalesce(' (' || (SELECT value FROM facts WHERE key = 'usable_cpus') || ' CPUs, ' || "
        "(SELECT value FROM facts WHERE key = 'cpu_model') || ')', '') FROM facts WHERE key = 'host'",
        text_cell(results->path));

    FOR_EACH (line, origin.cells)
        print_wrapped(terminal, STYLE_PLAIN, "", cell_string(*line));
}

static void print_next_steps(const struct database *results, const struct terminal *terminal)
{
    SCOPED char *path = typed_path(results->path);

    set_style(terminal, STYLE_DIM);
    fputs("More: hotbin experiment ", terminal->stream);
    print_safely(terminal->stream, path);
    fputs(" --view runs|functions|cases [--format csv]", terminal->stream);
    set_style(terminal, STYLE_PLAIN);
    fputc('\n', terminal->stream);
}

void print_overview(const struct database *results, size_t top, FILE *stream)
{
    struct terminal terminal = terminal_for(stream);

    print_origin(results, &terminal);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        SCOPED_TABLE table = build_analysis(results, find_analysis(parts[i].view), top);
        if (!table_rows(&table))
            continue;
        fputc('\n', stream);
        print_wrapped(&terminal, STYLE_PLAIN, "", parts[i].heading);
        render_analysis(&table, stream);
        if (strcmp(parts[i].view, "scaling") == 0)
            print_losses(results, top, &terminal);
    }
    fputc('\n', stream);
    print_caveats(results, stream);
    print_next_steps(results, &terminal);
}

void print_cases(const struct database *results, FILE *stream)
{
    SCOPED_TABLE cases =
        QUERY(results, "SELECT label || ': ' || runs || ' of ' || repetitions || ' runs made' || "
                       "CASE WHEN status IN ('failed', 'timeout') THEN ', then ' || status ELSE '' END, "
                       "command_line FROM current_cases ORDER BY position");

    FOR_EACH_ROW (row, cases) {
        print_safely(stream, cell_string(row[0]));
        fputs("\n    ", stream);
        print_safely(stream, cell_string(row[1]));
        fputc('\n', stream);
    }
}
