#include "preload/subjects/mpi/julia.h"

#include <stdlib.h>
#include <string.h>

#include "preload/core/loaded.h"

/* Julia's jl_frame_t. It is in no public header, so only the versions that are known are asked. */
struct julia_frame {
    char *function, *file;
    int line;
    void *method;
    int is_from_c, is_inlined;
};

enum { FIRST_MINOR_VERSION = 9, LAST_MINOR_VERSION = 12 };

static bool is_known_julia(uintptr_t library)
{
    int (*major)(void) = find_in_library_at(library, "ijl_ver_major");
    int (*minor)(void) = find_in_library_at(library, "ijl_ver_minor");

    return major && minor && major() == 1 && minor() >= FIRST_MINOR_VERSION && minor() <= LAST_MINOR_VERSION;
}

/* The innermost that is not a package's, such as MPI.jl's; or else the innermost. */
static const struct julia_frame *choose_frame(const struct julia_frame *frames, int count)
{
    const struct julia_frame *chosen = NULL;

    for (const struct julia_frame *frame = frames; frame < frames + count; frame++) {
        if (frame->is_from_c || !frame->function || !frame->file || frame->line <= 0)
            continue;
        if (frame->file[0] == '/' && !strstr(frame->file, "/packages/"))
            return frame;
        chosen = chosen ? chosen : frame;
    }
    return chosen;
}

uint32_t julia_describe(uintptr_t address, struct text *label)
{
    int (*look_up)(struct julia_frame **, uintptr_t, int skips_c, int skips_inlined) =
        find_loaded_function("jl_getFunctionInfo_impl");
    struct julia_frame *frames = NULL;
    int count = look_up && is_known_julia((uintptr_t)look_up) ? look_up(&frames, address, true, false) : 0;
    const struct julia_frame *frame = count ? choose_frame(frames, count) : NULL;
    uint32_t line = frame ? frame->line : 0;

    if (frame) {
        /* An inlined function's name ends in a semicolon. */
        text_add_bytes(label, frame->function, strcspn(frame->function, ";"));
        for (char *space = label->chars; (space = strchr(space, ' '));)
            *space = '_';
        TEXT_ADD(label, " ", frame->file);
    }
    for (int i = 0; i < count; i++) {
        free(frames[i].function);
        free(frames[i].file);
    }
    free(frames);
    return line;
}
