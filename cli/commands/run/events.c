#include "cli/commands/run/events.h"

#include <string.h>

#include "cli/base/fail.h"
#include "cli/commands/run/library.h"
#include "common/subjects/counters/events.h"
#include "preload/private/papi_loader.h"

static struct private_papi papi;

/* PAPI is opened only when it is needed, which saves every other run its milliseconds. */
static bool ask_papi(guarded_work *work, void *argument)
{
    static struct link_namespace space;

    return papi_open(&papi, &(struct papi_needs){CPU_COMPONENT, &space}) && papi_try(&papi, work, argument);
}

/* PAPI_enum_event would find no native event on a CPU without presets. */
static void add_events(int code, int which, string_list *names)
{
    int component = papi.get_component_index(CPU_COMPONENT);
    char name[PAPI_HUGE_STR_LEN];

    for (int step = PAPI_ENUM_FIRST; component >= 0 && papi.enum_cmp_event(&code, step, component) == PAPI_OK;
         step = which)
        if (papi.event_code_to_name(code, name) == PAPI_OK)
            PUSH(*names, copy_string(name));
}

/* PAPI lists its default PMU's events without a prefix, and on an unknown CPU those are the generic ones. */
static void add_generic_spellings(string_list *names)
{
    for (size_t i = 0, count = names->count; i < count; i++) {
        SCOPED char *name = format_string("perf::%s", names->items[i]);
        if (!strstr(names->items[i], "::") && papi.event_name_to_code(name, &(int){0}) == PAPI_OK)
            PUSH(*names, copy_string(name));
    }
}

static void add_mapped_presets(void *names)
{
    add_events(PAPI_PRESET_MASK, PAPI_PRESET_ENUM_AVAIL, names);
}

static void add_all_events(void *names)
{
    add_events(PAPI_PRESET_MASK, PAPI_ENUM_EVENTS, names);
    add_events(PAPI_NATIVE_MASK, PAPI_ENUM_EVENTS, names);
    add_generic_spellings(names);
}

string_list list_papi_events(bool all)
{
    string_list names = {0};

    ask_papi(all ? add_all_events : add_mapped_presets, &names);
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

static void read_version(void *version)
{
    *(int *)version = papi.get_opt(PAPI_LIB_VERSION, NULL);
}

char *describe_papi(bool *works)
{
    int version;

    *works = ask_papi(read_version, &version);
    return *works ? format_string("%d.%d.%d", PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version),
                                  PAPI_VERSION_REVISION(version))
                  : format_string("%s. Install the PAPI that hotbin was built with.", papi.failure);
}

static int trial_eventset = PAPI_NULL;

static void start_trial(void *works)
{
    *(bool *)works = papi.create_eventset(&trial_eventset) == PAPI_OK &&
                     papi.add_named_event(trial_eventset, DEFAULT_EVENT) == PAPI_OK &&
                     papi.start(trial_eventset) == PAPI_OK;
}

bool papi_trial_open(void)
{
    bool works = false;

    return ask_papi(start_trial, &works) && works;
}

void papi_trial_read(void)
{
    papi.read(trial_eventset, &(long long){0});
}

void papi_trial_restart(void)
{
    papi.stop(trial_eventset, NULL);
    papi.start(trial_eventset);
}
