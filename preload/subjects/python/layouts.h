/* Where each version of CPython keeps what we read. This is all that differs between them.
 * Safe in a signal handler. */
#pragma once

#include "common/basics.h"

enum line_format { LINES_3_9, LINES_3_10, LINES_3_11 };

/* How a frame says where it is in its code. */
enum position_kind { POSITION_IN_BYTES, POSITION_IN_WORDS, POSITION_AS_POINTER };

/* The numbers are offsets in bytes. Those marked as optional are 0 in a version without the field. */
struct python_layout {
    uint8_t minor_version;
    uint8_t line_format, position_kind;
    uint8_t type; /* Of any object. It tells a free-threaded build from the usual one. */
    struct {
        uint8_t frame;
        bool has_c_frame; /* Then `frame` leads to a struct that has the frame at `in_c_frame`. */
        uint8_t in_c_frame;
    } thread;
    struct {
        uint8_t previous, code, position;
        uint8_t owner;      /* Optional: it marks the frames that only stand for a call from C. */
        uint8_t copy_index; /* Optional: which of the code's `copies` the thread runs. */
    } frame;
    struct {
        uint8_t name, file, first_line, line_table;
        uint8_t instructions; /* Optional: for POSITION_AS_POINTER. */
        uint8_t copies;       /* Optional: the threads' own copies of the instructions. */
    } code;
    struct {
        uint8_t size, data;
    } bytes;
    struct {
        uint8_t length, state;
        uint8_t kind_shift; /* In bits, within `state`. */
        uint8_t ascii_data, other_data;
    } string;
};

/* What is the same in every version that has it. */
enum {
    PYTHON_FIRST_C_OWNER = 3,     /* From this owner on, a frame runs no Python code. */
    PYTHON_REFERENCE_TAGS = 3,    /* The low bits of a frame's pointer to its code. */
    PYTHON_FIRST_COPY_OFFSET = 8, /* In the array of copies. */
    PYTHON_STRING_KIND = 7,       /* The bytes per character. */
    PYTHON_STRING_IS_COMPACT = 8,
    PYTHON_STRING_IS_ASCII = 16,
};

/* A row of zeros ends it. */
extern const struct python_layout python_layouts[];
