#include "cli/commands/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/options.h"
#include "cli/model/kept_names.h"
#include "cli/output/text/screen.h"
#include "cli/read/folder.h"
#include "common/text.h"

enum { RANK, PID, THREAD, REGION, NO_INLINE, SYMBOLS };

static long read_id(const char *const *values, int option)
{
    static const struct option_spec options[] = {FILTER_OPTIONS};

    return values[option] ? (long)parse_whole_number(options[option].name, values[option], 0, INT32_MAX)
                          : ANY;
}

struct load_options read_filters(const char *const *values, enum detail detail)
{
    return (struct load_options){
        read_id(values, RANK),   read_id(values, PID),
        read_id(values, THREAD), min_u64(detail, values[NO_INLINE] ? DETAIL_FUNCTIONS : DETAIL_INLINED),
        values[SYMBOLS],         .region = values[REGION]};
}

char *choose_profile(const char *operand)
{
    char *path = operand ? copy_string(operand) : find_newest_profile();
    struct stat status;

    if (!path)
        fail("there is no profile in this folder. Make one with 'hotbin run PROGRAM', or name its folder.");
    FOR_EACH (view, *all_views())
        if (strcmp(path, view->name) == 0 && access(path, F_OK) != 0)
            fail("there is no folder %s here. For that view, write '--view %s'.", path, path);
    if (ends_with(path, ".sqlite"))
        fail("%s is not a profile. For an experiment's results, use 'hotbin experiment %s'.", path, path);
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
    render_warnings(model);
    if (model->file_count && is_filtered(model))
        warn_user("nothing in %s matches --rank, --pid or --thread. '--view threads' lists what there is.",
                  model->folder);
    else if (model->file_count)
        warn_user("no file of %s could be read.", model->folder);
    else if (model->run.is_launcher && (model->run.ending != ENDING_EXIT || model->run.ending_code))
        warn_user(
            "the launcher failed before any rank was profiled, so %s is empty. hotbin-mpirun hands it every "
            "argument; hotbin's own options go in the environment, as in HOTBIN_TRACE=1.",
            model->folder);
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
    FOR_EACH_SUBJECT (subject, check_selection)
        subject->check_selection(model);
    keep_names_at_first_sight(model);
    return model;
}

void print_first_screen(const char *folder, FILE *stream)
{
    enum { SCREEN_ROWS = 12 };
    struct model *model = load(folder, &(struct load_options){ANY, ANY, ANY, DETAIL_INLINED, NULL});

    keep_names(model);
    if (model->processes.count)
        render_short_screen(&(struct view_request){model, .top = SCREEN_ROWS}, stream);
    else
        explain_emptiness(model);
    model_free(model);
}
