/* A subject is something that hotbin measures beside its samples. It lives in one folder of cli/subjects,
 * keeps its own state, and is reached only through its row here. Any hook may be NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct cost_tally;
struct file_process;
struct image;
struct model;

struct subject {
    const char *name;
    size_t state_bytes, process_state_bytes; /* Both start as zeros. */

    /* Returns true for a file that is the subject's own, and holds no process of the program. */
    bool (*claim_file)(struct model *model, const struct image *image);
    /* These two come before and after the model takes in the process's threads. */
    void (*begin_process)(struct file_process *file);
    void (*add_process)(struct file_process *file);
    /* Once all files are in and the tree is summed. */
    void (*finish)(struct model *model);
    bool finishes_last; /* So that its notes follow those on the samples. */
    void (*add_overhead)(const struct model *model, struct cost_tally *tally);
    void (*free)(struct model *model);
};

/* Ends with NULL. A subject may use what those before it have loaded. */
extern const struct subject *const subjects[];

/* Each subject that has that hook or field. */
#define FOR_EACH_SUBJECT(subject_, hook) \
    for (const struct subject *const *row_ = subjects, *subject_; (subject_ = *row_); row_++) \
        if (subject_->hook)

/* All subjects' states lie in one block, of the model or of a process. This is where one of them starts,
 * or for NULL the size of the block. */
static inline size_t state_offset(const struct subject *subject, bool is_of_process)
{
    size_t offset = 0;

    for (const struct subject *const *row = subjects; *row != subject; row++)
        offset += ((is_of_process ? (*row)->process_state_bytes : (*row)->state_bytes) + 15) / 16 * 16;
    return offset;
}
