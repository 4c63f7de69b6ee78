#include "preload/core/subject.h"

#include "preload/core/process.h"
#include "preload/subjects/io/counts.h"
#include "preload/subjects/io/descriptors.h"
#include "preload/subjects/io/files.h"
#include "preload/subjects/io/streams.h"
#include "preload/subjects/io/unseen.h"

static const char *start(struct sampled_thread *first, struct text *reason)
{
    (void)first, (void)reason;
    io_is_counted = !(process_settings()->skip & SKIP_IO);
    if (io_is_counted) {
        streams_watch();
        unseen_start();
    }
    return NULL;
}

static void forget_parent(void)
{
    descriptors_forget_all();
    files_forget();
    io_sites_forget();
    io_records_forget();
    unseen_restart_in_child();
}

/* They lead into the stack of the thread that had this state before. */
static void forget_shortcuts(struct sampled_thread *thread)
{
    for (int i = 0; states_of(thread)->io && i < SHORTCUTS; i++)
        states_of(thread)->io->shortcuts[i].frame = NULL;
}

static void save_at_end(struct sampled_thread *thread)
{
    if (io_is_counted && (sampler.is_finished || sampler.record->ending == ENDING_EXEC))
        unseen_save(thread);
}

const struct subject io_subject = {
    .descriptors_change = descriptors_forget,
    .thread_reuse = forget_shortcuts,
    .process_start = start,
    .after_fork = forget_parent,
    .thread_flush = save_at_end,
    .thread_renew = io_thread_clear,
    .thread_free = io_thread_free,
};
