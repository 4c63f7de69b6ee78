/* Reads the calling thread's Python frames from the interpreter's memory. It never takes the GIL, since no
 * other thread changes these frames. Safe in a signal handler, as far as memory.h says.
 *
 * It holds no reference, so a code object's address may come to mean other code. Code is known by its
 * content. */
#pragma once

#include "preload/subjects/python/interpreter.h"
#include "preload/subjects/python/strings.h"

enum { REMEMBERED_LINES = 128 };

/* One thread's. All but the interpreter starts as zeros. */
struct python_reader {
    const struct python_interpreter *interpreter;
    struct checked_pages pages;
    struct remembered_line {
        uint64_t hash; /* Of the position and the part of the line table that was used. */
        uint32_t line, used_bytes;
    } lines[REMEMBERED_LINES];
};

/* The strings last as long as the frame does. */
struct python_frame {
    struct python_string function, file;
    uint32_t line; /* 0 if it has none. */
    uintptr_t caller;
};

/* The innermost frame's address, or 0 if the thread runs no Python. */
uintptr_t python_top_frame(struct python_reader *reader);

/* Reads the first frame that runs Python code, from this one outwards. Fails if there is none, or for memory
 * that does not look like one. */
bool python_frame_read(struct python_reader *reader, uintptr_t address, struct python_frame *frame);

/* What a frame's line is known by, wherever its code lies. */
static inline uint64_t python_frame_hash(const struct python_frame *frame)
{
    return python_string_hash(python_string_hash(hash_mix(0, frame->line), frame->function), frame->file);
}

/* Adds the label "FUNCTION FILE", which is split again at its first space. It needs much stack. */
uint32_t python_frame_label(const struct python_frame *frame);
