#include "cli/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/load/run_info.h"
#include "common/format.h"
#include "common/text.h"

int open_regular_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return -1;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
}

int read_descriptor(int fd, size_t limit, struct file_content *content)
{
    struct stat status;

    *content = (struct file_content){0};
    if (fstat(fd, &status) != 0)
        return errno;
    /* The files of /proc claim to be empty. */
    size_t wanted = min_u64(status.st_size ? (size_t)status.st_size : 4 * KIB, limit);
    content->bytes = allocate(wanted + 1, 1);
    while (content->count < wanted) {
        ssize_t count =
            pread(fd, content->bytes + content->count, wanted - content->count, (off_t)content->count);
        if (count <= 0)
            return count < 0 ? errno : 0;
        content->count += count;
    }
    return 0;
}

char *read_text_file(const char *path, size_t limit)
{
    struct file_content content = {0};
    int fd = open_regular_file(path);

    if (fd < 0)
        return NULL;
    if (read_descriptor(fd, limit + 1, &content) != 0 || content.count > limit) {
        free(content.bytes);
        content.bytes = NULL;
    }
    close(fd);
    return content.bytes;
}

int replace_file(const char *path, const struct file_content *parts, size_t part_count)
{
    SCOPED char *temporary = format_string("%s.%d.part", path, getpid());
    FILE *file = fopen(temporary, "wxe");
    bool is_written = true;

    if (!file)
        return errno;
    for (size_t i = 0; i < part_count; i++)
        is_written = is_written && (!parts[i].count || fwrite(parts[i].bytes, parts[i].count, 1, file) == 1);
    int error = fclose(file) == 0 && is_written && rename(temporary, path) == 0 ? 0 : errno;
    if (error)
        unlink(temporary);
    return error;
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

path_list list_files(const char *folder, const char *suffix)
{
    path_list paths = {0};
    DIR *listing = opendir(folder);

    if (!listing)
        return paths;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (ends_with(entry->d_name, suffix) && strcmp(entry->d_name, "..") != 0)
            PUSH(paths, format_string("%s/%s", folder, entry->d_name));
    closedir(listing);
    SORT(paths, compare_paths);
    return paths;
}

void path_list_free(path_list *paths)
{
    FOR_EACH (path, *paths)
        free(*path);
    free(paths->items);
}

bool folder_holds_profile(const char *folder)
{
    SCOPED char *info = format_string("%s/" RUN_INFO_NAME, folder);

    if (access(info, F_OK) == 0)
        return true;
    path_list files = list_files(folder, FILE_SUFFIX);
    bool holds = files.count > 0;
    path_list_free(&files);
    return holds;
}

char *find_newest_profile(void)
{
    path_list paths = list_files(".", "");
    const char *newest = NULL;
    uint64_t newest_ns = 0;

    FOR_EACH (path, paths) {
        struct stat status;
        if (stat(*path, &status) != 0 || !S_ISDIR(status.st_mode))
            continue;
        uint64_t changed_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
        if (changed_ns >= newest_ns && folder_holds_profile(*path)) {
            newest = *path;
            newest_ns = changed_ns;
        }
    }
    char *found = newest ? copy_string(newest + strlen("./")) : NULL;
    path_list_free(&paths);
    return found;
}

char *typed_path(const char *path)
{
    SCOPED char *here = getcwd(NULL, 0);
    struct text word = TEXT(2 * PATH_MAX);

    if (here && starts_with(path, here) && path[strlen(here)] == '/')
        path += strlen(here) + 1;
    TEXT_ADD(&word, path[0] == '-' ? "./" : "");
    text_add_shell_word(&word, path);
    return copy_string(word.chars);
}

const char *this_host(void)
{
    static struct utsname system;

    if (!system.nodename[0])
        uname(&system);
    return system.nodename;
}
