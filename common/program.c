#include "common/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <paths.h>
#include <string.h>
#include <sys/mman.h>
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

static struct stat own_loader;

void program_note_own_loader(void)
{
    Dl_info loader;

    if (dladdr((const void *)_r_debug.r_brk, &loader))
        stat(loader.dli_fname, &own_loader);
}

/* The N of glibc 2.N, or 0. From 2.33 on the loader has it in its text, and until then in its file's name. */
static uint64_t read_glibc_version(const char *path, size_t bytes)
{
    static const char in_text[] = "release version 2.", in_name[] = "ld-2.";
    char target[256] = "";
    uint64_t version = 0;
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const char *content = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, (int)fd, 0);

    if (fd >= 0)
        syscall(SYS_close, fd);
    const char *found =
        content == MAP_FAILED ? NULL : memmem(content, excess_u64(bytes, 8), in_text, strlen(in_text));
    const char *name = base_name(readlinkat(AT_FDCWD, path, target, sizeof target - 1) > 0 ? target : path);
    if (found)
        scan_number(&(const char *){found + strlen(in_text)}, &version);
    else if (starts_with(name, in_name))
        scan_number(&(const char *){name + strlen(in_name)}, &version);
    if (content != MAP_FAILED)
        munmap((void *)content, bytes);
    return version;
}

/* A loader that is missing makes the exec fail, with or without us. */
static enum program_kind inspect_loader(const char *path)
{
    struct stat status;

    return stat(path, &status) != 0 ||
                   (status.st_dev == own_loader.st_dev && status.st_ino == own_loader.st_ino) ||
                   read_glibc_version(path, status.st_size) >= __GLIBC_MINOR__
               ? PROGRAM_PRELOADABLE
               : PROGRAM_OTHER_LIBC;
}

static enum program_kind inspect_elf(const char *path, long fd, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return PROGRAM_32_BIT;
    if (header->e_machine != __ehdr_start.e_machine)
        return PROGRAM_FOREIGN;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        char loader[512] = "";
        if (read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) != sizeof segment)
            return PROGRAM_PRELOADABLE;
        if (segment.p_type == PT_INTERP && read_at(fd, loader, sizeof loader - 1, segment.p_offset) > 0)
            return inspect_loader(loader);
    }
    /* A loader has no interpreter, yet it honours LD_PRELOAD. */
    return starts_with(base_name(path), "ld-") || starts_with(base_name(path), "ld.so") ? inspect_loader(path)
                                                                                        : PROGRAM_STATIC;
}

static enum program_kind inspect(const char *path, int interpreters_left)
{
    union {
        Elf64_Ehdr elf;
        char line[256];
    } start = {.line = ""};
    struct stat status;
    enum program_kind kind = PROGRAM_PRELOADABLE;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return kind;
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == EACCES)
        kind = PROGRAM_UNREADABLE;
    bool is_elf =
        fd >= 0 && read_at(fd, &start, sizeof start - 1, 0) > 0 && memcmp(&start, ELFMAG, SELFMAG) == 0;
    if (is_elf)
        kind = inspect_elf(path, fd, &start.elf);
    if (fd >= 0)
        syscall(SYS_close, fd);
    if (fd >= 0 && !is_elf && interpreters_left) {
        char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        /* execvp gives a script without that line to the shell. */
        return inspect(starts_with(start.line, "#!") ? interpreter : _PATH_BSHELL, interpreters_left - 1);
    }
    return kind <= PROGRAM_UNREADABLE && is_privileged(path, &status) ? PROGRAM_PRIVILEGED : kind;
}

enum program_kind program_inspect(const char *path)
{
    enum { KERNEL_INTERPRETER_LIMIT = 4 };

    return inspect(path, KERNEL_INTERPRETER_LIMIT);
}
