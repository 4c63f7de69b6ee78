#include "preload/subjects/io/transfer.h"

/* While a call is rewriting a shortcut, the version is odd, and a handler's call leaves them alone. */
static void leave_shortcut(struct io_thread *self, struct shortcut *home, const struct shortcut *shortcut)
{
    uint32_t version = self->shortcuts_version;

    if (version % 2)
        return;
    self->shortcuts_version = version + 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    home->frame = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    home->key = shortcut->key;
    home->record = shortcut->record;
    home->trail = shortcut->trail;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    home->frame = shortcut->frame;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self->shortcuts_version += 1;
}

struct io_call_record *transfer_find_record(const void *frame, uint32_t file, enum io_call call,
                                            enum io_direction direction)
{
    struct sampled_thread *thread = current_thread;
    struct io_thread *self = thread ? states_of(thread)->io : NULL;
    struct shortcut shortcut;
    struct io_site site;

    shortcut.key = shortcut_key(file, call);
    if (!self || !io_site_find(thread, frame, &site, &shortcut.trail))
        return NULL;
    shortcut.record = io_record_find(thread, self, &site, (struct io_outcome){file, call, direction});
    shortcut.frame = frame;
    if (shortcut.record && shortcut.record->file != IO_FILE_PAUSED && shortcut.key >> 32 && !site.mpi_call &&
        !site.is_python && shortcut.trail.count <= MAX_TRAIL)
        leave_shortcut(self, shortcut_for(self, frame, file), &shortcut);
    return shortcut.record;
}
