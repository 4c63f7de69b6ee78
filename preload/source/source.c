#include "preload/source/source.h"

#include <string.h>

#include "preload/sample/buckets.h"
#include "preload/sample/trigger.h"
#include "preload/source/papi.h"
#include "preload/source/perf_event.h"

static struct {
    enum source_kind kind;
    char fallback_note[512];
    bool has_noted_thread;
} source = {.kind = SOURCE_NONE};

void source_inherit(void)
{
    source.has_noted_thread = false;
    if (source.fallback_note[0])
        note_add(NOTE_INFO, source.fallback_note);
}

static bool start_timer(struct sampled_thread *thread, enum source_kind kind, struct text *reason)
{
    int error = trigger_start_timer(thread, kind);

    if (error)
        TEXT_ADD(reason, reason->length ? ", and " : "", "no timer could be created (",
                 strerrordesc_np(error), "); check 'ulimit -i'");
    return !error;
}

static bool start_papi(struct sampled_thread *thread, struct text *reason)
{
    if (eventset_start(thread, reason) && perf_event_start(thread, eventset_request(thread), reason))
        return true;
    eventset_stop(thread);
    return false;
}

static enum source_kind choose(const struct settings *settings, struct sampled_thread *first,
                               struct text *reason)
{
    if (settings->source == SOURCE_TIMER || settings->source == SOURCE_WALL)
        return start_timer(first, settings->source, reason) ? settings->source : SOURCE_NONE;
    if (eventsets_prepare(sampler.record->event, reason) && start_papi(first, reason))
        return SOURCE_PAPI;
    if (settings->source == SOURCE_PAPI || settings->event || !start_timer(first, SOURCE_TIMER, reason))
        return SOURCE_NONE;
    struct text note = text_over(source.fallback_note, sizeof source.fallback_note);
    TEXT_ADD(&note, "Sampled by thread CPU timers, because PAPI cannot sample here: ", reason->chars, ".");
    source_inherit();
    return SOURCE_TIMER;
}

bool source_choose(const struct settings *settings, struct sampled_thread *first, struct text *reason)
{
    struct text event = text_over(sampler.record->event, sizeof sampler.record->event);

    TEXT_ADD(&event, settings->event ? settings->event : DEFAULT_EVENT);
    source.kind = choose(settings, first, reason);
    sampler.record->source = first->record->source = source.kind;
    if (source.kind == SOURCE_TIMER || source.kind == SOURCE_WALL) {
        text_cut(&event, 0);
        TEXT_ADD(&event, source.kind == SOURCE_WALL ? "wall-clock" : "cpu-time");
    }
    return source.kind != SOURCE_NONE;
}

static void fall_back(struct sampled_thread *thread, struct text *reason)
{
    struct text note = TEXT(640);

    if (source.kind == SOURCE_PAPI && sampler.record->event_is_clock &&
        start_timer(thread, SOURCE_TIMER, reason))
        TEXT_ADD(&note, "Some threads were sampled by CPU timers in place of PAPI: ", reason->chars, ".");
    else
        TEXT_ADD(&note, "Some threads were not sampled: ", reason->chars, ".");
    if (!source.has_noted_thread)
        note_add(thread->trigger.source == SOURCE_NONE ? NOTE_WARNING : NOTE_INFO, note.chars);
    source.has_noted_thread = true;
}

void source_start(struct sampled_thread *thread)
{
    struct text reason = TEXT(512);

    if (source.kind != SOURCE_NONE &&
        !(source.kind == SOURCE_PAPI ? start_papi(thread, &reason)
                                     : start_timer(thread, source.kind, &reason)))
        fall_back(thread, &reason);
    thread->record->source = thread->trigger.source;
}

void source_resume(struct sampled_thread *thread)
{
    struct text reason = TEXT(512);
    enum source_kind kind = thread->record->source;

    if (kind != SOURCE_NONE &&
        !(kind == SOURCE_PAPI ? perf_event_start(thread, eventset_request(thread), &reason)
                              : start_timer(thread, kind, &reason)))
        fall_back(thread, &reason);
}

void source_stop(struct sampled_thread *thread)
{
    trigger_stop(thread);
    eventset_stop(thread);
    buckets_free(thread);
}
