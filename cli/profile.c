#include "cli/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/filters.h"
#include "cli/load/kept_names.h"
#include "cli/render/screen.h"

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
    render_warnings(model);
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

    keep_names(model);
    if (model->processes.count)
        render_short_screen(&(struct view_request){model, .top = SCREEN_ROWS}, stream);
    else
        explain_emptiness(model);
    model_free(model);
}
