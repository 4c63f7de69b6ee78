/* The blocks of the profile file on files, pipes and sockets. The rules of common/format.h hold here too. */
#pragma once

#include "common/format.h"

/* What the kernel counted of the program's reads and writes, up to its exit or exec. */
struct io_record {
    uint64_t reads, read_bytes, writes, written_bytes;
    uint32_t thread; /* 0 for all. Once a child is reaped, the kernel's sum holds its figures too. */
    uint32_t reserved;
};

/* Numbers below FIRST_IO_FILE have no path. */
enum {
    IO_FILE_PIPES = 1,
    IO_FILE_SOCKETS,
    IO_FILE_TERMINAL,
    IO_FILE_EVENTS,  /* Of eventfd, timerfd, inotify and the like. */
    IO_FILE_OF_MPI,  /* What MPI opens or looks up for itself. */
    IO_FILE_UNNAMED, /* Past every limit, or without a name. */
    IO_FILE_PAUSED,  /* Any file, while the profile was paused. */
    FIRST_IO_FILE = 16
};

static inline bool io_file_is_channel(uint32_t file)
{
    return file >= IO_FILE_PIPES && file <= IO_FILE_EVENTS;
}

/* In one process. A folder that stands for further files has a path that ends in a slash and a star. */
enum {
    MAX_OPENED_FILES = 4096,
    MAX_LOOKED_UP_FILES = 1024,
    MAX_FOLDED_FOLDERS = 1024,
    MAX_IO_RECORDS = 65536
};

/* clang-format off */
#define IO_CALLS(X) \
    X(read) X(pread) X(readv) X(preadv) X(write) X(pwrite) X(writev) X(pwritev) X(sendfile) X(copy_file_range) \
    X(splice) X(recv) X(send) X(accept) X(connect) X(open) X(close) X(stat) X(seek) X(fsync) X(truncate) \
    X(fallocate) X(rename) X(unlink) X(mkdir) X(rmdir) X(readdir) X(access) X(readlink) X(link) X(chmod) X(lock)
/* clang-format on */

#define IO_CALL_NUMBER(name) IO_##name,
enum io_call { IO_CALLS(IO_CALL_NUMBER) IO_CALL_COUNT };

/* A call that copies has two records: one that reads, and one that writes. */
enum io_direction { IO_NO_DATA, IO_READS, IO_WRITES };

/* Class 0 is no bytes, class 1 is 1 to 15, and each further one starts at four times the last: 16, 64, 256.
 */
enum { IO_SIZE_CLASSES = 13 };

static inline unsigned io_size_class(uint64_t bytes)
{
    return bytes ? min_u64((63 - __builtin_clzll(bytes | 4)) / 2, IO_SIZE_CLASSES - 1) : 0;
}

static inline uint64_t io_size_class_start(unsigned size_class)
{
    return size_class < 2 ? size_class : 1ULL << 2 * size_class;
}

/* One call, from one site, on one file. The record of a call that moves no data ends before `bytes`. */
struct io_call_record {
    uint32_t module; /* Of the site. For a script it is MODULE_LABEL, and the label is "FUNCTION FILE". */
    uint32_t script_line;
    uint64_t offset;
    uint32_t file;
    uint32_t mpi_call; /* The label of the MPI call that made it, or 0. */
    uint32_t call, direction;
    uint64_t count, failures, time_ns;
    uint64_t bytes;
    uint64_t sizes[IO_SIZE_CLASSES]; /* Of the calls that did not fail. */
};

/* The labels of sites that are no code, and how those of MPI's calls on files begin. */
#define IO_IMPORTS_SITE "[imports]"
#define IO_EXIT_SITE "[exit]"
#define IO_MPI_PREFIX "MPI_File_"
