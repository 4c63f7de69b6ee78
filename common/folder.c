#include "common/folder.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/roll.h"

bool add_absolute_path(struct text *text, const char *path)
{
    char here[PATH_MAX];

    if (path[0] != '/') {
        if (!getcwd(here, sizeof here))
            return false;
        TEXT_ADD(text, here, here[1] ? "/" : "");
    }
    TEXT_ADD(text, path);
    if (text->overflowed)
        errno = ENAMETOOLONG;
    return !text->overflowed;
}

int make_folders(const char *path)
{
    struct text parent = TEXT(PATH_MAX);
    struct stat status;

    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        text_cut(&parent, 0);
        text_add_bytes(&parent, path, slash - path);
        if (mkdir(parent.chars, 0777) != 0 && access(parent.chars, F_OK) != 0)
            return errno == ENOENT ? EACCES : errno;
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
}

int make_default_folder(const char *program, const struct job *job, struct text *path)
{
    if (!add_absolute_path(path, FOLDER_PREFIX))
        return errno;
    text_add_file_name(path, base_name(program));
    if (job->id) {
        TEXT_ADD(path, "-job-");
        text_add_hex(path, job->id >> 24);
    }
    for (size_t stem = path->length, number = 1;; number++) {
        text_cut(path, stem);
        if (!job->id || number > 1) {
            TEXT_ADD(path, "-");
            text_add_number(path, number);
        }
        if (path->overflowed)
            return ENAMETOOLONG;
        int error = mkdir(path->chars, 0777) == 0 ? 0 : errno;
        if (error && error != EEXIST)
            return error;
        if (job->id ? roll_sign(path->chars, job) == 0 : !error)
            return 0;
    }
}

uint64_t new_run_id(void)
{
    return hash_mix(now_ns(CLOCK_REALTIME), getpid()) | 1;
}
