#include "common/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

extern const Elf64_Ehdr __ehdr_start; /* NOLINT: the linker's name for our own header. */

static int check_executable(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

int program_find(const char *name, const char *search_path, struct text *path)
{
    int error = ENOENT;

    if (strchr(name, '/') || !*name) {
        TEXT_ADD(path, name);
        return check_executable(name);
    }
    for (const char *folder = search_path ? search_path : "/bin:/usr/bin";; folder++) {
        size_t length = strcspn(folder, ":");
        text_cut(path, 0);
        text_add_bytes(path, folder, length);
        TEXT_ADD(path, length ? "/" : "./", name);
        int result = check_executable(path->chars);
        if (result == 0)
            return 0;
        if (result == EACCES && access(path->chars, F_OK) == 0)
            error = EACCES;
        folder += length;
        if (!*folder)
            return error;
    }
}

static bool is_privileged(const char *path, const struct stat *status)
{
    return ((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
           ((status->st_mode & S_ISGID) && (status->st_mode & S_IXGRP) && status->st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* Through syscall(), which is no cancellation point. */
static long read_at(long fd, void *buffer, size_t bytes, uint64_t offset)
{
    return syscall(SYS_pread64, fd, buffer, bytes, offset);
}

static enum program_kind inspect_elf(long fd, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return PROGRAM_32_BIT;
    if (header->e_machine != __ehdr_start.e_machine)
        return PROGRAM_FOREIGN;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return PROGRAM_PRELOADABLE;
    }
    return PROGRAM_STATIC;
}

static enum program_kind inspect(const char *path, int interpreters_left)
{
    union {
        Elf64_Ehdr elf;
        char line[256];
    } start = {.line = ""};
    struct stat status;
    enum program_kind kind = PROGRAM_PRELOADABLE;

    /* The loader has no interpreter, yet it honours LD_PRELOAD. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || starts_with(base_name(path), "ld-"))
        return kind;
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        if (read_at(fd, &start, sizeof start - 1, 0) > 0 && memcmp(&start, ELFMAG, SELFMAG) == 0)
            kind = inspect_elf(fd, &start.elf);
        syscall(SYS_close, fd);
    }
    if (starts_with(start.line, "#!") && interpreters_left) {
        char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        return inspect(interpreter, interpreters_left - 1);
    }
    return kind == PROGRAM_PRELOADABLE && is_privileged(path, &status) ? PROGRAM_PRIVILEGED : kind;
}

enum program_kind program_inspect(const char *path)
{
    enum { KERNEL_INTERPRETER_LIMIT = 4 };

    return inspect(path, KERNEL_INTERPRETER_LIMIT);
}
