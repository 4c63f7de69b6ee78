#include "lsb/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/folder.h"
#include "preload/sample/descriptor.h"

struct position {
    size_t row;
    uint64_t offset;
};

static struct output_file {
    char path[PATH_MAX]; /* Empty until a name is claimed. */
    uint64_t identity;
    int rank;
    size_t column_count, header_line_count;
    uint8_t widths[MAX_COLUMNS];
    struct position written, settled; /* The rows before `settled` can no longer change. */
} file;

/* Large buffers are static, since the calling thread's stack may be the smallest there is. */
static struct writer writer;

/* Takes the first free name. Like the functions below, it returns 0 or an errno value. */
static int claim_name(const char *folder)
{
    static char buffer[PATH_MAX];
    struct text path = text_over(buffer, sizeof buffer);
    int error = make_folders(folder);

    TEXT_ADD(&path, folder, "/lsb.", session.options.name, ".r");
    text_add_number(&path, session.rank);
    for (size_t stem = path.length, number = 1; !error; number++) {
        if (path.overflowed)
            return ENAMETOOLONG;
        int fd = open(path.chars, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            file.identity = file_descriptor(fd).identity;
            file.rank = session.rank;
            memcpy(file.path, path.chars, sizeof file.path);
            close(fd);
            break;
        }
        error = errno == EEXIST ? 0 : errno;
        text_cut(&path, stem);
        TEXT_ADD(&path, "-");
        text_add_number(&path, number);
    }
    return error;
}

/* Writes the rows from there on and closes the descriptor. A failure leaves no part of them. */
static int write_from(int fd, const struct table *table, struct position from, bool is_final)
{
    writer_begin(&writer, fd, from.offset);
    if (from.offset == 0) {
        print_header(&writer, table, file.widths);
        file.settled = (struct position){0, writer.offset};
    }
    for (size_t row = from.row; row < table->row_count && !writer.error; row++) {
        print_row(&writer, table, file.widths, row);
        if (file.settled.row == row && !is_final && !table->is_open(row))
            file.settled = (struct position){row + 1, writer.offset};
    }
    file.written = (struct position){table->row_count, writer.offset};
    if (is_final)
        print_footer(&writer, table);
    writer_flush(&writer);
    if (ftruncate(fd, (off_t)(writer.error ? from.offset : writer.offset)) != 0 && !writer.error)
        writer.error = errno;
    if (close(fd) != 0 && !writer.error)
        writer.error = errno;
    return writer.error;
}

/* What was flushed before stays until its replacement is whole. */
static int replace(const struct table *table, bool is_final)
{
    static char buffer[PATH_MAX + MAX_NAME_BYTES];
    struct text draft = text_over(buffer, sizeof buffer);
    const char *name = base_name(file.path);

    text_add_bytes(&draft, file.path, name - file.path);
    TEXT_ADD(&draft, ".", name, ".new");
    unlink(draft.chars);
    int fd = open(draft.chars, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    uint64_t identity = file_descriptor(fd).identity;
    int error = write_from(fd, table, (struct position){0, 0}, is_final);
    if (!error && rename(draft.chars, file.path) != 0)
        error = errno;
    if (error)
        unlink(draft.chars);
    else
        file.identity = identity;
    return error;
}

/* Returns -1 if the file is gone, or the name is now another's. */
static int reopen(void)
{
    int fd = *file.path ? open(file.path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;

    if (fd < 0 || file_is_ours((struct descriptor){fd, file.identity}))
        return fd;
    close(fd);
    return -1;
}

static int update(const char *folder, const struct table *table, bool is_final)
{
    struct position from = table->was_revised && table->was_revised() ? file.settled : file.written;
    int fd = reopen();

    /* A flush before MPI_Init may have had to guess the rank. */
    if (fd >= 0 && file.rank != session.rank) {
        close(fd);
        unlink(file.path);
        fd = -1;
    }
    bool can_continue = fd >= 0 && file.column_count == table->column_count &&
                        file.header_line_count == session.header_lines.count &&
                        !print_measure(table, from.row, file.widths);
    file.column_count = table->column_count;
    file.header_line_count = session.header_lines.count;
    if (can_continue)
        return write_from(fd, table, from, is_final);
    memset(file.widths, 0, sizeof file.widths);
    print_measure(table, 0, file.widths);
    if (fd >= 0) {
        close(fd);
        return replace(table, is_final);
    }
    int error = claim_name(folder);
    if (!error && (error = replace(table, is_final)))
        unlink(file.path);
    return error;
}

void file_write(const struct table *table, bool is_final)
{
    const char *temporary = getenv("TMPDIR"), *folder = session.options.folder;
    const char *spare_folder = temporary && *temporary ? temporary : P_tmpdir;
    int error = update(folder, table, is_final);

    if (error) {
        static struct output_file before;
        before = file;
        file_forget();
        if (update(spare_folder, table, is_final) == 0) {
            warn_user("cannot write in %s (%s), so all records are in %s. LSB_OUTDIR chooses the folder.",
                      folder, strerror(error), file.path);
        } else if (is_final) {
            warn_user(
                "%zu records are lost: cannot write in %s (%s), nor in %s. LSB_OUTDIR chooses the folder.",
                table->row_count, folder, strerror(error), spare_folder);
        } else {
            file = before;
            file.column_count = 0; /* The next try starts from the header. */
            WARN_ONCE("cannot write in %s (%s), nor in %s. The records are kept for the next try.", folder,
                      strerror(error), spare_folder);
        }
    }
    if (is_final)
        file_forget();
}

void file_forget(void)
{
    memset(&file, 0, sizeof file);
}

void file_remove(void)
{
    int fd = reopen();

    if (fd >= 0) {
        close(fd);
        unlink(file.path);
    }
    file_forget();
}
