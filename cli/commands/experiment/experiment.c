/* hotbin experiment: reads the file, makes the runs that are missing, and shows the results. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/options.h"
#include "cli/commands/commands.h"
#include "cli/commands/experiment/analysis.h"
#include "cli/commands/experiment/machine.h"
#include "cli/commands/experiment/overview.h"
#include "cli/commands/experiment/schedule.h"
#include "cli/output/text/output.h"
#include "common/text.h"

enum { OUTPUT, DRY_RUN, SHOW, VIEW, FORMAT, TOP, RETRY, REDO, MIX, QUIET };
enum { STATUS_CASE_FAILED = 2, OVERVIEW_ROWS = 3 };

static const struct option_spec options[] = {
    [OUTPUT] = {"output", "FILE", "the results (default: beside the file, ending in .sqlite)"},
    [DRY_RUN] = {"dry-run", NULL, "check the file and list its cases; run and write nothing"},
    [SHOW] = {"show", NULL, "only show the results so far; naming the results as FILE does the same"},
    [VIEW] = {"view", "VIEW", "one of the views below, instead of the overview"},
    [FORMAT] = {"format", "FORMAT", "text (the default), csv or json; without --view, those two hold times"},
    [TOP] = {"top", "N", "only N functions or regions for each case; 0 for all"},
    [RETRY] = {"retry", NULL, "also go on with the cases that failed or timed out"},
    [REDO] = {"redo", NULL, "where the command, its files or the machine have changed, measure anew"},
    [MIX] = {"mix", NULL, "there, add to the old runs all the same; the results will say so"},
    [QUIET] = {"quiet", NULL, "no progress"},
};

static void print_more_help(void)
{
    puts("\nViews:");
    for (size_t i = 0; i < analysis_count; i++)
        print_help_line(analysis_table[i].name, analysis_table[i].help);
    puts("\nA file:\n"
         "  repetitions = 10\n"
         "  warmups = 1\n"
         "  time_limit = 5 min\n"
         "  [solver]\n"
         "  command = ./solve --size {size}\n"
         "  sweep.size = 100, 200\n"
         "  threads = 1, 2, 4\n"
         "Other keys: ranks, launcher, env.NAME, folder, input, options, coverage, seed.");
}

static const struct usage usage = {
    "experiment",
    "FILE [OPTIONS]",
    "Runs each case of an INI file many times under the profiler, interleaved, and analyses the runs.\n"
    "The same command goes on with an experiment that was interrupted or extended.",
    options,
    COUNT_OF(options),
    .print_more_help = print_more_help};

struct display {
    const struct analysis *analysis; /* NULL for the overview. */
    table_renderer *render;
    size_t top;
};

static struct display choose_display(const char **values)
{
    struct display display = {values[VIEW] ? find_analysis(values[VIEW]) : NULL,
                              find_renderer(values[FORMAT])};
    bool is_text = display.render == render_text;

    if (!display.analysis && !is_text)
        display.analysis = find_analysis(values[DRY_RUN] ? "cases" : "times");
    if (values[TOP] && display.analysis && !display.analysis->text_rows)
        fail("the %s view has no functions or regions, so --top does not apply to it.",
             display.analysis->name);
    display.top = values[TOP]        ? parse_whole_number("top", values[TOP], 0, INT32_MAX)
                  : !is_text         ? 0
                  : display.analysis ? display.analysis->text_rows
                                     : OVERVIEW_ROWS;
    return display;
}

static void print_view(const struct database *results, const struct display *display)
{
    SCOPED_TABLE table = build_analysis(results, display->analysis, display->top);

    if (display->render != render_text)
        display->render(&table, stdout);
    else if (table_rows(&table))
        render_analysis(&table, stdout);
    else
        puts(display->analysis->if_empty);
    fflush(stdout);
}

static void show(const struct database *results, const struct display *display)
{
    if (display->analysis) {
        print_view(results, display);
        print_caveats(results, stderr);
    } else {
        print_overview(results, display->top, stdout);
    }
}

static char *default_results(const char *path)
{
    const char *dot = strrchr(base_name(path), '.');
    bool has_ending = dot && dot > base_name(path) && strcasecmp(dot, ".ini") == 0;

    return format_string("%.*s.sqlite", (int)(has_ending ? (size_t)(dot - path) : strlen(path)), path);
}

static int carry_out(const char *path, const char *results_path, const char **values,
                     const struct display *display)
{
    struct schedule_options schedule = {values[REDO]  ? CHANGE_REDO
                                        : values[MIX] ? CHANGE_MIX
                                                      : CHANGE_REFUSE,
                                        values[RETRY], values[QUIET]};
    struct plan plan = plan_read(path);
    SCOPED_TABLE machine = describe_machine();
    struct database results =
        values[DRY_RUN] ? database_open_copy(results_path) : database_open_to_write(results_path);

    enter_cases(&results, &plan, &machine, schedule.policy);
    if (values[DRY_RUN] && display->analysis) {
        print_view(&results, display);
        return 0;
    }
    if (values[DRY_RUN]) {
        print_cases(&results, stdout);
        printf("Runs to make, with warm-ups: %zu\n", count_pending_runs(&results, &plan, &schedule));
        return 0;
    }
    run_pending(&results, &plan, &machine, &schedule);
    show(&results, display);
    SCOPED_TABLE unfinished = QUERY(&results, "SELECT id FROM current_cases WHERE status != 'done'");
    return table_rows(&unfinished) ? STATUS_CASE_FAILED : 0;
}

int experiment_main(char **words)
{
    struct arguments arguments = parse_arguments(&usage, words);
    const char **values = arguments.values, *path = arguments.operands.items[0];
    struct display display = choose_display(values);

    /* No file of ours may take the number of a closed stdin, stdout or stderr. */
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDWR);
    close(fd);
    if (arguments.operands.count != 1)
        fail("experiment takes one file, as in 'hotbin experiment sweep.ini'. See 'hotbin experiment "
             "--help'.");
    if (values[REDO] && values[MIX])
        fail("--redo sets old runs aside, and --mix adds to them. Give one of the two.");
    bool names_results = is_sqlite_file(path);
    SCOPED char *results_path = names_results    ? copy_string(path)
                                : values[OUTPUT] ? copy_string(values[OUTPUT])
                                                 : default_results(path);
    if (!names_results && !values[SHOW])
        return carry_out(path, results_path, values, &display);
    if (values[DRY_RUN] || values[RETRY] || values[REDO] || values[MIX] || (names_results && values[OUTPUT]))
        fail("this only shows results. To run something, name the INI file, and leave out --show.");
    struct database results = database_open_to_read(results_path);
    show(&results, &display);
    return 0;
}
