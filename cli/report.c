/* hotbin report */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/options.h"
#include "cli/commands.h"
#include "cli/filters.h"
#include "cli/render/render.h"
#include "cli/render/screen.h"

enum { VIEW, FORMAT, TOP, FUNCTION, COVERAGE, FILTERS };

static const struct option_spec options[] = {
    [VIEW] = {"view", "VIEW", "one of the views below"},
    [FORMAT] = {"format", "FORMAT", "text (the default), csv or json"},
    [TOP] = {"top", "N", "only the N largest rows; 0 for all, which is the default of csv and json"},
    [FUNCTION] = {"function", "TEXT",
                  "only functions with this in their name; in tree and callers, start from them"},
    [COVERAGE] = {"coverage", "PATTERN",
                  "give the share of the run in functions that match, as in 'solve_*'"},
    FILTER_OPTIONS};

static const struct format {
    const char *name;
    void (*render)(const struct table *table, FILE *stream);
} formats[] = {{"text", render_text}, {"csv", render_csv}, {"json", render_json}};

static void print_views(void)
{
    puts("\nViews:");
    for (size_t i = 0; i < view_count; i++)
        print_help_line(view_table[i].name, view_table[i].help);
}

static const struct usage usage = {
    "report",
    "[DIR] [OPTIONS]",
    "Shows a profile, even of a job that still runs. Without DIR, the newest one in this folder.",
    options,
    COUNT_OF(options),
    .print_more_help = print_views};

static const struct format *find_format(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    fail("there is no format '%s': give text, csv or json.", name);
}

char *choose_profile(const char *operand)
{
    char *path = operand ? copy_string(operand) : find_newest_profile();
    struct stat status;

    if (!path)
        fail("there is no profile in this folder. Make one with 'hotbin run PROGRAM', or name its folder.");
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        fail("cannot read %s: %s. Name the folder that 'hotbin run' wrote.", path, strerror(errno));
    if (S_ISDIR(status.st_mode) && !folder_holds_profile(path))
        fail("%s holds no profile (no *" FILE_SUFFIX " files). Name the folder that 'hotbin run' wrote.",
             path);
    return path;
}

static struct model *load(const char *path, const struct load_options *load_options)
{
    prepare_for_symbols();
    return model_load(path, load_options);
}

static void explain_emptiness(const struct model *model)
{
    render_notes(model, false, stderr);
    if (model->file_count && is_filtered(model))
        warn_user("nothing in %s matches --rank, --pid or --thread. '--view threads' lists what there is.",
                  model->folder);
    else if (model->file_count)
        warn_user("no file of %s could be read.", model->folder);
    else
        warn_user("%s is empty: no profiled process started, or none could write there. Only dynamically "
                  "linked programs and MPI ranks are profiled.",
                  model->folder);
}

struct model *load_profile(const char *operand, const struct load_options *load_options)
{
    SCOPED char *path = choose_profile(operand);
    struct model *model = load(path, load_options);

    if (!model->processes.count) {
        explain_emptiness(model);
        exit(1);
    }
    check_region_filter(model);
    return model;
}

void print_first_screen(const char *folder, FILE *stream)
{
    enum { SCREEN_ROWS = 12 };
    struct model *model = load(folder, &(struct load_options){ANY, ANY, ANY, DETAIL_INLINED, NULL});

    if (model->processes.count)
        render_screen(&(struct view_request){model, .top = SCREEN_ROWS}, stream);
    else
        explain_emptiness(model);
    model_free(model);
}

static void print_view(const struct view *view, const struct format *format,
                       const struct view_request *request)
{
    bool is_text = format->render == render_text;

    if (is_text && view->build == functions_view) {
        render_screen(request, stdout);
        return;
    }
    struct table table = build_view(view, request);
    if (table_rows(&table) || !is_text)
        format->render(&table, stdout);
    else
        puts(request->function ? "No function with samples has that in its name."
             : view->if_empty  ? view->if_empty
                               : "This profile has no samples.");
    fflush(stdout);
    for (size_t i = 0; i < request->compared_count && view->build != summary_view; i++)
        render_notes(request->compared[i], false, stderr);
    table_free(&table);
}

int report_main(char **words)
{
    struct arguments arguments = parse_arguments(&usage, words);
    const char **values = arguments.values;
    const struct view *view = values[VIEW] ? find_view(values[VIEW]) : view_table;
    const struct format *format = values[FORMAT] ? find_format(values[FORMAT]) : formats;
    struct load_options load_options =
        read_filters(values + FILTERS, values[COVERAGE] ? DETAIL_INLINED : view->detail);
    size_t top = values[TOP]                     ? parse_whole_number("top", values[TOP], 0, INT32_MAX)
                 : format->render == render_text ? view->text_rows
                                                 : 0;
    size_t count = max_u64(arguments.operands.count, 1);
    SCOPED const struct model **models = allocate(count, sizeof(struct model *));

    load_options.reads_trace = view->reads_trace;
    load_options.coverage_pattern = values[COVERAGE];
    if (count > 1 && !view->compares)
        fail("the %s view shows one profile, and %zu were given. Only '--view addresses' puts several side "
             "by side.",
             view->name, count);
    if (values[FUNCTION] && !view->filters_by_function)
        fail("the %s view has no rows of functions, so --function does not apply to it.", view->name);
    for (size_t i = 0; i < count; i++)
        models[i] = load_profile(arguments.operands.items[i], &load_options);
    print_view(view, format, &(struct view_request){models[0], models, count, top, values[FUNCTION]});
    return 0;
}
