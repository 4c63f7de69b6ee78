#include "cli/run/events.h"

#include <dlfcn.h>
#include <papi.h>
#include <string.h>

#include "cli/base/fail.h"
#include "cli/base/papi.h"
#include "cli/run/library.h"
#include "common/counted_events.h"

#define PAPI_FUNCTION(library, name) ((__typeof__(&(name)))dlsym(library, #name))

/* Of component 0, perf_event. PAPI_enum_event would find no native event on a CPU without presets. */
static void add_events(void *library, int code, int which, string_list *names)
{
    __typeof__(&PAPI_enum_cmp_event) enumerate = PAPI_FUNCTION(library, PAPI_enum_cmp_event);
    __typeof__(&PAPI_event_code_to_name) name_of = PAPI_FUNCTION(library, PAPI_event_code_to_name);
    char name[PAPI_HUGE_STR_LEN];

    for (int result = enumerate(&code, PAPI_ENUM_FIRST, 0); result == PAPI_OK;
         result = enumerate(&code, which, 0))
        if (name_of(code, name) == PAPI_OK)
            PUSH(*names, copy_string(name));
}

/* PAPI lists its default PMU's events without a prefix, and on an unknown CPU those are the generic ones. */
static void add_generic_spellings(void *library, string_list *names)
{
    for (size_t i = 0, count = names->count; i < count; i++) {
        SCOPED char *name = format_string("perf::%s", names->items[i]);
        if (!strstr(names->items[i], "::") &&
            PAPI_FUNCTION(library, PAPI_event_name_to_code)(name, &(int){0}) == PAPI_OK)
            PUSH(*names, copy_string(name));
    }
}

string_list list_papi_events(bool all)
{
    void *library = open_papi();
    string_list names = {0};

    if (library)
        add_events(library, PAPI_PRESET_MASK, all ? PAPI_ENUM_EVENTS : PAPI_PRESET_ENUM_AVAIL, &names);
    if (library && all) {
        add_events(library, PAPI_NATIVE_MASK, PAPI_ENUM_EVENTS, &names);
        add_generic_spellings(library, &names);
    }
    return names;
}

static _Noreturn void refuse(const char *problem, bool names_event)
{
    static const char unknown[] = "no event named '";
    const char *name = strstr(problem, unknown);
    struct suggestion suggestion = {0};

    if (name) {
        string_list names = list_papi_events(true);
        suggestion.typed = copy_bytes_as_string(name + strlen(unknown), strcspn(name + strlen(unknown), "'"));
        FOR_EACH (known, names)
            suggestion_consider(&suggestion, *known);
        for (size_t i = 0; i < event_group_count; i++)
            suggestion_consider(&suggestion, event_groups[i].name);
    }
    fail("%s%s Run 'hotbin doctor' for the %s that work.", problem, suggestion_sentence(&suggestion, ""),
         names_event ? "events" : "sources");
}

/* NULL if it has only groups. */
static char *without_groups(const char *list)
{
    char *events = NULL;

    for (struct text item = TEXT(256); take_list_item(&list, &item);)
        if (item.length && !find_event_group(item.chars))
            append_item(&events, ",", item.chars);
    return events;
}

void check_events(const struct settings *settings)
{
    const char *source = source_names[settings->source];
    bool names_event = settings->event || settings->count;
    SCOPED char *problem = names_event || settings->source == SOURCE_PAPI
                               ? probe_sampling(source, settings->event, settings->count)
                               : NULL;
    SCOPED char *named = without_groups(settings->count);
    SCOPED char *refusal = problem ? probe_sampling(source, settings->event, named) : NULL;

    if (refusal)
        refuse(refusal, names_event);
    if (problem)
        warn_user("%s The program runs without those counts.", problem);
}

char *papi_version(void)
{
    void *library = open_papi();
    int version = library ? PAPI_FUNCTION(library, PAPI_get_opt)(PAPI_LIB_VERSION, NULL) : 0;

    return library ? format_string("%d.%d.%d", PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version),
                                   PAPI_VERSION_REVISION(version))
                   : NULL;
}

static struct {
    int eventset;
    __typeof__(&PAPI_start) start;
    __typeof__(&PAPI_read) read, stop;
} trial = {PAPI_NULL};

bool papi_trial_open(void)
{
    void *library = open_papi();

    if (!library)
        return false;
    trial.start = PAPI_FUNCTION(library, PAPI_start);
    trial.read = PAPI_FUNCTION(library, PAPI_read);
    trial.stop = PAPI_FUNCTION(library, PAPI_stop);
    return PAPI_FUNCTION(library, PAPI_create_eventset)(&trial.eventset) == PAPI_OK &&
           PAPI_FUNCTION(library, PAPI_add_named_event)(trial.eventset, DEFAULT_EVENT) == PAPI_OK &&
           trial.start(trial.eventset) == PAPI_OK;
}

void papi_trial_read(void)
{
    trial.read(trial.eventset, &(long long){0});
}

void papi_trial_restart(void)
{
    trial.stop(trial.eventset, NULL);
    trial.start(trial.eventset);
}
