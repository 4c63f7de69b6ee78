#include "cli/commands/experiment/inputs.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/commands/experiment/launch.h"
#include "common/clock.h"
#include "common/text.h"

enum { MAX_HASHED_BYTES = 256 * MIB };

/* Changes whenever the file does. 0 unless it is a regular file. */
static uint64_t stamp_of(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return 0;
    return hash_mix(hash_mix(status->st_dev, status->st_ino),
                    hash_mix(status->st_size, timespec_ns(status->st_ctim))) |
           1;
}

static char *compute_digest(const char *path, const struct stat *status)
{
    int fd = status->st_size <= MAX_HASHED_BYTES ? open_regular_file(path) : -1;
    unsigned char chunk[64 * KIB];
    uLong checksum = 0;

    if (fd < 0)
        return format_string("%jd bytes, modified %" PRIu64, (intmax_t)status->st_size,
                             timespec_ns(status->st_mtim));
    for (ssize_t count; (count = read(fd, chunk, sizeof chunk)) > 0;)
        checksum = crc32(checksum, chunk, count);
    close(fd);
    return format_string("%jd bytes, crc32 %08lx", (intmax_t)status->st_size, checksum);
}

/* NULL if there is no such file. It is asked before every run, so a file is read only when it is new. */
static const char *digest_of(const char *path)
{
    static VECTOR(char *) digests;
    static struct map by_stamp;
    struct stat status;
    uint64_t stamp = stamp_of(path, &status);

    if (!stamp)
        return NULL;
    uint32_t *slot = map_slot(&by_stamp, stamp, 0);
    if (*slot >= digests.count)
        *slot = PUSH(digests, compute_digest(path, &status));
    return digests.items[*slot];
}

static void note_file(struct named_files *named, const char *folder, const char *name)
{
    SCOPED char *path = name ? path_from_folder(folder, name) : NULL;
    struct stat status;
    uint64_t stamp = path ? stamp_of(path, &status) : 0;

    /* What the kernel makes up changes without a sign. */
    if (stamp && !starts_with(path, "/proc/") && !starts_with(path, "/sys/") &&
        !starts_with(path, "/dev/fd/") && !starts_with(path, "/dev/std"))
        PUSH(named->files, {copy_string(path), stamp});
}

struct named_files note_named_files(const struct test_case *test)
{
    /* The clock that stamps files. */
    struct named_files named = {.noted_unix_ns = now_ns(CLOCK_REALTIME_COARSE)};

    note_file(&named, test->folder, test->input);
    FOR_EACH (word, test->words) {
        const char *equals = strchr(*word, '=');
        note_file(&named, test->folder, *word);
        note_file(&named, test->folder, equals ? equals + 1 : NULL);
    }
    return named;
}

void record_file(const struct database *results, const struct test_case *test, const char *path)
{
    const char *digest = digest_of(path);

    if (digest)
        EXECUTE(results, "INSERT OR IGNORE INTO files VALUES (?, ?, ?)", id_cell(test->id), text_cell(path),
                text_cell(digest));
}

void record_inputs(const struct database *results, const struct test_case *test,
                   const struct named_files *before, const struct model *model)
{
    struct stat status;

    FOR_EACH (file, before->files)
        if (stamp_of(file->path, &status) == file->stamp)
            record_file(results, test, file->path);
    FOR_EACH (module, model->modules)
        if (module->type == MODULE_IS_FILE && stamp_of(module->path, &status) &&
            timespec_ns(status.st_ctim) < before->noted_unix_ns)
            record_file(results, test, module->path);
}

void named_files_free(struct named_files *named)
{
    FOR_EACH (file, named->files)
        free(file->path);
    free(named->files.items);
}

char *find_changed_input(const struct database *results, int64_t case_id)
{
    SCOPED_TABLE files =
        QUERY(results, "SELECT path, digest FROM files WHERE case_id = ? ORDER BY rowid", id_cell(case_id));

    FOR_EACH_ROW (row, files) {
        const char *digest = digest_of(cell_string(row[0]));
        if (!digest || strcmp(digest, cell_string(row[1])) != 0)
            return format_string("%s %s", cell_string(row[0]), digest ? "has changed" : "is gone");
    }
    return NULL;
}
