#include "preload/interpose/blocking.h"

#include "preload/source/source.h"

/* The child of a vfork shares this memory, but not the trigger. */
static const struct source *own_source(const struct sampled_thread *thread)
{
    return SYSTEM(gettid, 0) == thread->tid && !sampler.is_finished ? source_of(thread) : NULL;
}

void blocking_rest(const struct blocking_call *call)
{
    const struct source *source = own_source(call->thread);

    if (!source || !source->rest)
        return;
    call->thread->wait.return_address = cursor_from_frame(call->frame).pc;
    source->rest(call->thread, call->frame, call->function);
}

void blocking_wake(const struct blocking_call *call)
{
    const struct source *source = own_source(call->thread);

    if (source && source->wake)
        source->wake(call->thread);
}

void blocking_note_caller(struct sampled_thread *thread, uintptr_t return_address)
{
    struct frame site = {0, MODULE_MARK};

    walk_recall(return_address - 1, &site, false);
    thread->record->waiting_module = site.module;
    thread->record->waiting_offset = site.offset;
    thread->off_cpu.return_address = return_address;
}
