#include "cli/commands/export_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/read/run_info.h"
#include "common/text.h"

/* As many as the kernel follows. */
enum { MAX_LINKS = 40 };

static const char *volatile unfinished_file;

static void remove_unfinished_file(void)
{
    if (unfinished_file)
        unlink(unfinished_file);
}

static void end_by_signal(int number)
{
    remove_unfinished_file();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_any_failure(const char *path)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};

    unfinished_file = path;
    atexit(remove_unfinished_file);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], end_by_signal) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    /* A write past `ulimit -f` then fails, and can be explained. */
    signal(SIGXFSZ, SIG_IGN);
}

static _Noreturn void fail_to_write(const struct output *output, int error)
{
    fail("cannot write %s: %s. Give --output a file in a folder that you can write to, and that has room.",
         strcmp(output->name, "-") == 0 ? "to stdout" : output->name, strerror(error));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Unlike realpath, this also finds a file that is yet to be made. NULL for an open descriptor. */
static char *follow_links(const char *name)
{
    char *path = copy_string(name), target[PATH_MAX];

    for (int i = 0; i < MAX_LINKS; i++) {
        if (starts_with(path, "/dev/fd/") || starts_with(path, "/proc/")) {
            free(path);
            return NULL;
        }
        ssize_t length = readlink(path, target, sizeof target - 1);
        if (length < 0)
            break;
        target[length] = '\0';
        SCOPED char *link = path;
        path = sibling_path(link, target);
    }
    return path;
}

/* Beside NAME.hotbin may be NAME.map with the names of generated code, and NAME.txt with a histogram. */
static bool belongs_to_a_profile(const char *path)
{
    if (ends_with(path, FILE_SUFFIX) || strcmp(base_name(path), RUN_INFO_NAME) == 0)
        return true;
    if (!ends_with(path, ".map") && !ends_with(path, ".txt"))
        return false;
    SCOPED char *owner = format_string("%.*s" FILE_SUFFIX, (int)(strrchr(path, '.') - path), path);
    return access(owner, F_OK) == 0;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return DEFFILEMODE & ~mask;
}

static FILE *open_temporary(struct output *output, mode_t mode)
{
    output->temporary = sibling_path(output->path, ".hotbin-export-XXXXXX");
    int fd = mkostemp(output->temporary, O_CLOEXEC);

    if (fd < 0)
        return NULL;
    remove_on_any_failure(output->temporary);
    /* Some file systems have no modes, and the export is still worth having. */
    (void)fchmod(fd, mode);
    return fdopen(fd, "w");
}

struct output output_open(const char *name, const char *profile)
{
    struct output output = {name, .stream = stdout};
    struct stat status, other;

    if (strcmp(name, "-") == 0)
        return output;
    bool exists = stat(name, &status) == 0;
    if (!exists && (errno != ENOENT || !*name))
        fail_to_write(&output, errno);
    char *path = follow_links(name);
    if (exists && S_ISDIR(status.st_mode))
        fail("%s is a folder. Give --output the name of a file.", name);
    if ((path && belongs_to_a_profile(path)) || belongs_to_a_profile(name) ||
        (exists && stat(profile, &other) == 0 && is_same_file(&status, &other)))
        fail("%s is the name of a profile's own file. Give --output another name.", name);
    if (path && (!exists || S_ISREG(status.st_mode))) {
        /* A rename would get past the file's own protection. */
        if (exists && access(path, W_OK) != 0)
            fail_to_write(&output, errno);
        output.path = path;
        output.stream = open_temporary(&output, exists ? status.st_mode & ACCESSPERMS : new_file_mode());
    } else {
        free(path);
        if (!exists || fstat(STDOUT_FILENO, &other) != 0 || !is_same_file(&status, &other))
            output.stream = fopen(name, "ae");
    }
    if (!output.stream)
        fail_to_write(&output, errno);
    return output;
}

void output_close(struct output *output, int error)
{
    if (error)
        fail_to_write(output, error);
    if (fflush(output->stream) != 0 || ferror(output->stream) ||
        (output->path && fsync(fileno(output->stream)) != 0 && errno != EINVAL) ||
        (output->stream != stdout && fclose(output->stream) != 0) ||
        (output->path && rename(output->temporary, output->path) != 0))
        fail_to_write(output, errno ? errno : EIO);
    unfinished_file = NULL;
    free(output->temporary);
    free(output->path);
}
