/* hotbin merge: a profile that needs no binaries, in few and small files. Under a launcher, each rank
 * takes one stretch of the files, so that their order is kept. */
#include <string.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/options.h"
#include "cli/commands.h"
#include "cli/load/notes.h"
#include "cli/load/pack.h"
#include "cli/profile.h"
#include "cli/symbols/perf_map.h"
#include "common/folder.h"

/* Bounds the memory of whoever reads or writes one part. */
#define PART_BYTES (128 * MIB)

enum { OUTPUT, SYMBOLS };

static const struct option_spec options[] = {
    [OUTPUT] = {"output", "DIR", "a new folder for the result"},
    [SYMBOLS] = {"symbols", "DIR", "also look here for binaries and debug files"},
};

static const struct usage usage = {
    "merge", "DIR --output DIR",
    "Packs a profile with its names resolved, so that it opens where the binaries are not.\nUnder 'mpirun -n "
    "K', each of the K processes packs its share.",
    options, COUNT_OF(options)};

struct merger {
    const char *output;
    struct load_options options;
    uint32_t share, part;
    struct model *model;
    struct pack images;
    size_t left_out;
};

static void check_written(const char *path, int error)
{
    if (error)
        fail("cannot write %s: %s. Give --output a folder with room; the original is unchanged.", path,
             strerror(error));
}

static void copy_perf_map(const struct merger *merger, const char *path, const struct image *image)
{
    SCOPED char *text = perf_map_read(path, &image->process);
    SCOPED char *new_path = format_string("%s/%s", merger->output, base_name(path)),
                *copy = perf_map_saved_path(new_path);

    if (text)
        check_written(copy, replace_file(copy, &(struct file_content){text, strlen(text)}, 1));
}

static void add_image(const char *path, const struct image *image, void *argument)
{
    struct merger *merger = argument;

    if (!image->is_usable) {
        warn_user("%s %s.", path, image->problem ? image->problem : "holds no process");
        merger->left_out++;
        return;
    }
    model_add_image(merger->model, path, image);
    pack_add_image(&merger->images, base_name(path), image);
    copy_perf_map(merger, path, image);
}

static void write_part(struct merger *merger)
{
    SCOPED char *path =
        format_string("%s/merged.%u.%u" FILE_SUFFIX, merger->output, merger->share, merger->part++);
    struct pack names = {0};

    pack_add_names(&names, merger->model);
    check_written(path, pack_write(path, &names, &merger->images));
    FOR_EACH (module, merger->model->modules)
        if (module->was_opened && !module->binary && strcmp(module->path, VDSO_PATH) != 0)
            warn_user("%s is missing or has changed, so its functions are not named. Give its folder with "
                      "--symbols.",
                      module->path);
    free(names.bytes);
    merger->images.count = 0;
    model_free(merger->model);
    merger->model = NULL;
}

static void add_file(const char *path, const struct image *file, void *argument)
{
    struct merger *merger = argument;

    merger->model = merger->model ? merger->model : model_new(merger->output, &merger->options);
    if (file->is_merged)
        pack_read_names(merger->model, file);
    visit_images(path, file, add_image, merger);
    if (merger->images.count >= PART_BYTES)
        write_part(merger);
}

/* Other ranks may have written already, so each looks only for what it would write itself. */
static void claim_output(const char *output, const struct job *job, uint32_t share)
{
    SCOPED char *first_part = format_string("%s/merged.%u.0" FILE_SUFFIX, output, share);
    path_list files = list_files(output, FILE_SUFFIX);
    bool is_taken = job->rank == NO_RANK && folder_holds_profile(output);

    FOR_EACH (path, files)
        is_taken |= strcmp(*path, first_part) == 0 || !starts_with(base_name(*path), "merged.");
    path_list_free(&files);
    if (is_taken)
        fail("%s holds a profile already. Give --output a new folder.", output);
    check_written(output, make_folders(output));
}

int merge_main(char **words)
{
    struct arguments arguments = parse_arguments(&usage, words);
    struct job job = job_from_environment(environ);
    uint64_t shares = job.rank == NO_RANK ? 1 : max_u64(job.size, job.rank + 1);
    struct merger merger = {arguments.values[OUTPUT],
                            {ANY, ANY, ANY, DETAIL_INLINED, arguments.values[SYMBOLS], true},
                            job.rank == NO_RANK ? 0 : job.rank};

    if (!merger.output || !*merger.output || arguments.operands.count != 1)
        fail("merge needs --output and one folder to read. See 'hotbin merge --help'.");
    SCOPED char *folder = choose_profile(arguments.operands.items[0]);
    path_list files = list_files(folder, FILE_SUFFIX);
    struct run_info run = run_info_read(folder);
    if (!files.count)
        fail("%s has no profile files to merge. Name the folder that 'hotbin run' wrote.", folder);
    claim_output(merger.output, &job, merger.share);
    prepare_for_symbols();
    size_t first = files.count * merger.share / shares, end = files.count * (merger.share + 1) / shares;
    read_images(files.items + first, end - first, "merging", add_file, &merger);
    if (merger.images.count)
        write_part(&merger);
    if (merger.share == 0 && run.command)
        check_written(merger.output, run_info_write(merger.output, &run, false));
    if (merger.left_out)
        warn_user("%zu file%s could not be merged; keep the original.", merger.left_out,
                  plural(merger.left_out, "s"));
    return merger.left_out != 0;
}
