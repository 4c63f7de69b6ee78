#include "cli/symbols/source.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "common/text.h"

/* Cuts "OLD=NEW" in two, and returns NEW. A lone folder leaves `old` NULL. */
static const char *split_entry(char *entry, const char **old)
{
    char *equals = strchr(entry, '=');

    *old = equals ? entry : NULL;
    if (!equals)
        return entry;
    for (char *end = equals; end == equals || (end >= entry && *end == '/'); end--)
        *end = '\0';
    return equals + 1;
}

void source_map_check(const char *map)
{
    SCOPED char *entries = map ? copy_string(map) : NULL;
    struct stat status;

    for (char *rest = entries; rest;) {
        const char *old, *folder = split_entry(strsep(&rest, ","), &old);
        if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
            fail(
                "--source-map names '%s', which is no folder. Give OLD=NEW, or the folder that now holds the "
                "sources.",
                folder);
    }
}

static void split_lines(struct source_file *file, size_t count)
{
    for (char *at = file->bytes, *end = at + count; at < end;) {
        char *line_end = memchr(at, '\n', end - at);
        line_end = line_end ? line_end : end;
        for (char *zero = at; (zero = memchr(zero, '\0', line_end - zero));)
            *zero = '?';
        *line_end = '\0';
        if (line_end > at && line_end[-1] == '\r')
            line_end[-1] = '\0';
        PUSH(file->lines, at);
        at = line_end + 1;
    }
}

static bool try_path(struct source_file *file, const char *folder, const char *rest)
{
    SCOPED char *path = format_string("%s%s%s", folder, *folder && *rest != '/' ? "/" : "", rest);
    struct file_content content = {0};
    struct stat status;
    int fd = open_regular_file(path);

    if (fd < 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            file->problem = errno == EACCES ? "may not be read" : "is not a readable file";
        return false;
    }
    bool is_known = fstat(fd, &status) == 0,
         is_large = is_known && (uint64_t)status.st_size > MAX_SOURCE_BYTES;
    bool is_read = is_known && !is_large && read_descriptor(fd, MAX_SOURCE_BYTES, &content) == 0;
    close(fd);
    if (!is_read) {
        file->problem = is_large ? "is larger than 64 MiB" : "cannot be read";
        free(content.bytes);
        return false;
    }
    *file = (struct source_file){copy_string(path), NULL,
                                 status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec, content.bytes};
    split_lines(file, content.count);
    return true;
}

static bool try_entry(struct source_file *file, char *entry, const char *path)
{
    const char *old, *folder = split_entry(entry, &old);

    if (old)
        return starts_with(path, old) && path[strlen(old)] == '/' &&
               try_path(file, folder, path + strlen(old));
    /* The longest tail first, since many folders may have a file of one name. */
    for (const char *tail = path; tail && *tail; tail = strchr(tail + 1, '/'))
        if (try_path(file, folder, tail))
            return true;
    return false;
}

struct source_file source_read(const char *recorded_path, const char *map)
{
    SCOPED char *entries = map ? copy_string(map) : NULL;
    struct source_file file = {.problem = "is missing"};

    for (char *rest = entries; rest;)
        if (try_entry(&file, strsep(&rest, ","), recorded_path))
            return file;
    try_path(&file, "", recorded_path);
    return file;
}

void source_free(struct source_file *file)
{
    free(file->path);
    free(file->bytes);
    free(file->lines.items);
}
