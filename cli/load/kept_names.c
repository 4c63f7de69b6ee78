#include "cli/load/kept_names.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/base/fail.h"
#include "cli/load/names.h"
#include "cli/load/pack.h"
#include "common/text.h"

static bool belongs_to_system(const char *path)
{
    static const char *const folders[] = {"/usr/bin/",     "/usr/sbin/", "/usr/lib/", "/usr/lib64/",
                                          "/usr/libexec/", "/bin/",      "/sbin/",    "/lib/",
                                          "/lib64/",       VDSO_PATH};

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (starts_with(path, folders[i]))
            return true;
    return false;
}

void keep_names(struct model *model)
{
    SCOPED char *path = format_string("%s/" KEPT_NAMES_FILE, model->folder);
    SCOPED bool *is_used = allocate(model->modules.count, sizeof *is_used);
    struct pack names = {0};

    FOR_EACH (place, model->places)
        is_used[place->module] = true;
    FOR_EACH (module, model->modules)
        if (module->type == MODULE_IS_FILE && is_used[module - model->modules.items] &&
            !belongs_to_system(module->path) && module_binary(model, module, path))
            pack_add_module_names(&names, model, module);
    sighandler_t inherited = signal(SIGXFSZ, SIG_IGN);
    int error = names.count ? pack_write(path, &names, &(struct pack){0}) : 0;
    signal(SIGXFSZ, inherited);
    if (error)
        warn_user(
            "cannot write %s: %s. The profile is whole, but a rebuild will leave its functions unnamed.",
            path, strerror(error));
    free(names.bytes);
}

void keep_names_of_folder(const char *folder)
{
    struct stat status;

    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    prepare_for_symbols();
    struct model *model = model_load(folder, &(struct load_options){ANY, ANY, ANY, DETAIL_NO_NAMES});
    keep_names(model);
    model_free(model);
}

struct binary *kept_names_find(struct model *model, const struct module *module, const char *profile_file)
{
    SCOPED char *path =
        format_string("%.*s" KEPT_NAMES_FILE, (int)(base_name(profile_file) - profile_file), profile_file);
    struct image file;

    image_read(path, &file);
    struct binary *binary = file.is_merged && !file.problem ? pack_find_names(model, &file, module) : NULL;
    image_free(&file);
    return binary;
}
