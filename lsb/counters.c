#include "lsb/counters.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

#include "lsb/session.h"
#include "lsb/words.h"
#include "preload/private/papi_loader.h"
#include "preload/sample/descriptor.h"

struct eventset {
    pid_t thread;
    int id;     /* PAPI_NULL if the thread has no counters. */
    int result; /* Of the last start or read. */
    long long values[MAX_COUNTERS];
    struct descriptor descriptors[MAX_NATIVE_EVENTS];
    size_t descriptor_count;
};

static struct private_papi papi;

static struct {
    size_t count;
    const char *names[MAX_COUNTERS];
    ARRAY(struct eventset) sets;
} counters;

static unsigned long identify_thread(void)
{
    return this_thread.id;
}

static void list_components(const struct event_choice events[MAX_COUNTERS], struct text *components)
{
    TEXT_ADD(components, CPU_COMPONENT);
    for (const struct event_choice *event = events; event < events + MAX_COUNTERS; event++) {
        struct text component = TEXT(PAPI_MAX_STR_LEN);
        if (add_component_of(event->name, &component))
            TEXT_ADD(components, ",", component.chars);
        else if (strstr(event->name, "::") && !starts_with(event->name, "perf::"))
            TEXT_ADD(components, ",perf_event_uncore");
    }
}

/* Only the first call needs the components. A forked child starts PAPI again without a shutdown, which would
 * stop its parent's counters. */
static bool start_papi(const char *components)
{
    /* A thread has one running eventset, and PAPI_shutdown ends them all: hence a namespace of its own. */
    static struct link_namespace space;
    static pid_t process;
    const struct papi_needs needs = {components, &space, .identify_thread = identify_thread};

    if (process != getpid() && (process ? papi_restart : papi_open)(&papi, &needs)) {
        /* Reading a counter without the kernel gives that of whichever thread does it. */
        PAPI_component_info_t *component = papi_component(&papi, CPU_COMPONENT);
        if (component)
            component->fast_counter_read = 0;
    }
    process = getpid();
    return !*papi.failure;
}

/* A preset may take several descriptors, and they are looked for among the free numbers that were next in
 * turn. Fails rather than go into the upper half of the program's allowance. */
static bool list_free_descriptors(int numbers[MAX_NATIVE_EVENTS])
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    for (int number = 0, found = 0; found < MAX_NATIVE_EVENTS; number++) {
        if (!found && (rlim_t)number >= limit.rlim_cur / 2)
            return false;
        if (fcntl(number, F_GETFD) < 0)
            numbers[found++] = number;
    }
    /* With appio, disabled or not, PAPI puts each descriptor that it reads into an fd_set. */
    return numbers[MAX_NATIVE_EVENTS - 1] < FD_SETSIZE || !papi_component(&papi, "appio");
}

/* For the calling thread. */
static void start_counting(void *argument)
{
    struct eventset *set = argument;
    int numbers[MAX_NATIVE_EVENTS];

    papi_introduce_thread(&papi);
    int result = list_free_descriptors(numbers) ? papi.create_eventset(&set->id) : PAPI_ECOUNT;
    for (size_t i = 0; i < counters.count && result == PAPI_OK; i++)
        result = papi.add_named_event(set->id, counters.names[i]);
    if (result == PAPI_OK)
        result = papi.start(set->id);
    /* The profiler opens events too, as other threads start; but its own are closed on exec already. */
    for (size_t i = 0; i < MAX_NATIVE_EVENTS && result == PAPI_OK; i++) {
        struct descriptor event = event_descriptor(numbers[i]);
        if (event.identity && fcntl(event.number, F_GETFD) == 0 && event_is_ours(event) &&
            fcntl(event.number, F_SETFD, FD_CLOEXEC) == 0)
            set->descriptors[set->descriptor_count++] = event;
    }
    set->result = result;
}

static void abandon(struct eventset *set)
{
    for (size_t i = 0; i < set->descriptor_count; i++)
        if (event_is_ours(set->descriptors[i]))
            close(set->descriptors[i].number);
    *set = (struct eventset){set->thread, PAPI_NULL};
}

static void read_counts(void *argument)
{
    struct eventset *set = argument;

    for (size_t i = 0; i < MAX_COUNTERS; i++)
        set->values[i] = UNKNOWN_COUNT;
    set->result = papi.read(set->id, set->values);
}

static void destroy(void *argument)
{
    struct eventset *set = argument;

    papi_introduce_thread(&papi);
    papi.stop(set->id, NULL);
    papi.cleanup_eventset(set->id);
    papi.destroy_eventset(&set->id);
    set->descriptor_count = 0;
}

static void stop_counting(struct eventset *set)
{
    bool is_intact = set->id != PAPI_NULL;

    for (size_t i = 0; i < set->descriptor_count; i++)
        is_intact &= event_is_ours(set->descriptors[i]);
    if (is_intact)
        papi_call(&papi, destroy, set);
    abandon(set);
}

static void count_on_trial(void *argument)
{
    struct eventset *set = argument;

    start_counting(set);
    if (set->result == PAPI_OK)
        read_counts(set);
    if (set->id != PAPI_NULL)
        destroy(set);
}

static const char *explain_refusal(const char *event, int result)
{
    struct text name = TEXT(PAPI_MAX_STR_LEN);
    const PAPI_component_info_t *component =
        add_component_of(event, &name) ? papi_component(&papi, name.chars) : NULL;

    if (component && component->disabled && *component->disabled_reason)
        return component->disabled_reason;
    return papi.strerror(result) ?: "PAPI refused it";
}

/* Only counting an event shows that it can be counted, and beside those before it. */
static const char *try_adding(const char *event, const char *components)
{
    struct eventset trial = {this_thread.id, PAPI_NULL};

    if (!start_papi(components))
        return papi.failure;
    if (counters.count && strcmp(event, counters.names[0]) == 0)
        return "it is the first counter already";
    counters.names[counters.count++] = event;
    if (papi_try(&papi, count_on_trial, &trial) && trial.result == PAPI_OK)
        return NULL;
    counters.count--;
    return *papi.failure ? papi.failure : explain_refusal(event, trial.result);
}

void counters_choose(const struct event_choice events[MAX_COUNTERS], bool complains)
{
    struct text components = TEXT((MAX_COUNTERS + 1) * PAPI_MAX_STR_LEN);

    list_components(events, &components);
    for (const struct event_choice *event = events; event < events + MAX_COUNTERS; event++) {
        const char *problem = *event->name ? try_adding(event->name, components.chars) : NULL;
        if (!problem)
            continue;
        struct text note = TEXT(MAX_EVENT_BYTES + sizeof papi.failure);
        TEXT_ADD(&note, event->name, " (", problem, ")");
        session_add_header("Not counted", note.chars);
        if (complains && !event->is_default)
            warn_user(
                "%s: cannot count %s, so it has no column. papi_avail and papi_native_avail list events.",
                event->variable, note.chars);
    }
}

size_t counter_count(void)
{
    return counters.count;
}

const char *counter_name(size_t counter)
{
    return counters.names[counter];
}

static struct eventset *find_set(pid_t thread)
{
    for (size_t i = 0; i < counters.sets.count; i++)
        if (counters.sets.items[i].thread == thread)
            return &counters.sets.items[i];
    return NULL;
}

static struct eventset *add_set(pid_t thread)
{
    if (thread != this_thread.id || !APPEND(counters.sets, (struct eventset){thread, PAPI_NULL}))
        return NULL;
    struct eventset *set = &counters.sets.items[counters.sets.count - 1];
    if (start_papi(NULL) && papi_call(&papi, start_counting, set) && set->result != PAPI_OK) {
        WARN_ONCE("a thread got no counters, so its counts are NA. Each takes descriptors: see 'ulimit -n'.");
        stop_counting(set);
    }
    return set;
}

struct counts counters_read(pid_t thread)
{
    struct eventset *set = counters.count ? find_set(thread) ?: add_set(thread) : NULL;

    /* PAPI reads the group through its first descriptor, whoever's that is by now. */
    if (set && set->descriptor_count && !event_is_ours(set->descriptors[0])) {
        WARN_ONCE("the program has closed the counters' descriptors, so the counts from here on are NA.");
        abandon(set);
    }
    if (set && set->id != PAPI_NULL && papi_call(&papi, read_counts, set) && set->result == PAPI_OK)
        return (struct counts){{set->values[0], set->values[1]}};
    if (set && *papi.failure)
        WARN_ONCE("%s, so the counts from here on are NA.", papi.failure);
    return (struct counts){{UNKNOWN_COUNT, UNKNOWN_COUNT}};
}

struct counts counts_between(struct counts start, struct counts end)
{
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        if (end.of[i] != UNKNOWN_COUNT)
            end.of[i] = start.of[i] == UNKNOWN_COUNT ? UNKNOWN_COUNT : end.of[i] - start.of[i];
    return end;
}

void counters_end_thread(void)
{
    struct eventset *set = find_set(this_thread.id);

    if (!set)
        return;
    stop_counting(set);
    if (!*papi.failure)
        papi.unregister_thread();
    *set = counters.sets.items[--counters.sets.count];
}

void counters_end(void)
{
    for (size_t i = 0; i < counters.sets.count; i++)
        stop_counting(&counters.sets.items[i]);
    RELEASE(counters.sets);
    counters.count = 0;
}

void counters_disown(void)
{
    for (size_t i = 0; i < counters.sets.count; i++)
        abandon(&counters.sets.items[i]);
    RELEASE(counters.sets);
}
