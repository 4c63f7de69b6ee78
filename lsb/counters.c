#include "lsb/counters.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <locale.h>
#include <papi.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/dependency.h"
#include "common/unknown_cpu.h"
#include "lsb/descriptor.h"
#include "lsb/session.h"
#include "lsb/words.h"
#include "preload/imports.h"
#include "preload/private/namespace.h"
#include "preload/sample/system.h"

/* clang-format off */
#define PAPI_FUNCTIONS(X) \
    X(library_init) X(thread_init) X(unregister_thread) X(get_component_info) X(strerror) X(create_eventset) \
    X(add_named_event) X(start) X(read) X(stop) X(cleanup_eventset) X(destroy_eventset)
/* clang-format on */
#define PAPI_MEMBER(name) __typeof__(PAPI_##name) *name;

/* A preset may take several. They are looked for among the free numbers that were next in turn. */
enum { MAX_DESCRIPTORS = 16 };

struct eventset {
    pid_t thread;
    int id; /* PAPI_NULL if the thread has no counters. */
    struct descriptor descriptors[MAX_DESCRIPTORS];
    size_t descriptor_count;
};

static struct {
    PAPI_FUNCTIONS(PAPI_MEMBER)
    __typeof__(uselocale) *uselocale;
} papi;

static struct {
    size_t count;
    const char *names[MAX_COUNTERS];
    ARRAY(struct eventset) sets;
} counters;

static bool load_papi(void)
{
    /* A thread has one running eventset, and PAPI_shutdown ends them all: hence a namespace of its own. */
    void *library = dependency_open(PAPI_LIBRARY, RTLD_NOW | RTLD_LOCAL, namespace_open);
    bool found_all = library && (papi.uselocale = dlsym(library, "uselocale"));

#define FIND(name) found_all = found_all && (papi.name = dlsym(library, "PAPI_" #name));
    PAPI_FUNCTIONS(FIND)
    kernel_page_bytes = getauxval(AT_PAGESZ);
    if (found_all)
        imports_redirect(library,
                         (struct redirect[]){{PMU_DESCRIBER_NAME, describer_for_any_cpu(library)}, {0}});
    dlerror();
    return found_all;
}

/* The private libc never hears of new threads, and sets up their ctype tables only in here. */
static void introduce_thread(void)
{
    papi.uselocale(LC_GLOBAL_LOCALE);
}

static unsigned long identify_thread(void)
{
    return this_thread.id;
}

/* A forked child starts PAPI again without a shutdown, which would stop its parent's counters. */
static int start_papi(void)
{
    static pid_t process;
    static int result;

    introduce_thread();
    if (process == getpid())
        return result;
    process = getpid();
    if (papi.library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
        return result = PAPI_ENOINIT;
    /* Reading a counter without the kernel gives that of whichever thread does it. */
    PAPI_component_info_t *component = (PAPI_component_info_t *)papi.get_component_info(0);
    if (component)
        component->fast_counter_read = 0;
    return result = papi.thread_init(identify_thread);
}

/* Fails rather than go into the upper half of the program's allowance. */
static bool list_free_descriptors(int numbers[MAX_DESCRIPTORS])
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    for (int number = 0, found = 0; found < MAX_DESCRIPTORS; number++) {
        if (!found && (rlim_t)number >= limit.rlim_cur / 2)
            return false;
        if (fcntl(number, F_GETFD) < 0)
            numbers[found++] = number;
    }
    return true;
}

/* For the calling thread. */
static int start_counting(struct eventset *set)
{
    int numbers[MAX_DESCRIPTORS];
    int result = list_free_descriptors(numbers) ? start_papi() : PAPI_ECOUNT;

    if (result == PAPI_OK)
        result = papi.create_eventset(&set->id);
    for (size_t i = 0; i < counters.count && result == PAPI_OK; i++)
        result = papi.add_named_event(set->id, counters.names[i]);
    if (result == PAPI_OK)
        result = papi.start(set->id);
    /* The profiler opens events too, as other threads start; but its own are closed on exec already. */
    for (size_t i = 0; i < MAX_DESCRIPTORS && result == PAPI_OK; i++) {
        struct descriptor event = event_descriptor(numbers[i]);
        if (event.identity && fcntl(event.number, F_GETFD) == 0 && event_is_ours(event) &&
            fcntl(event.number, F_SETFD, FD_CLOEXEC) == 0)
            set->descriptors[set->descriptor_count++] = event;
    }
    return result;
}

static void abandon(struct eventset *set)
{
    for (size_t i = 0; i < set->descriptor_count; i++)
        if (event_is_ours(set->descriptors[i]))
            close(set->descriptors[i].number);
    *set = (struct eventset){set->thread, PAPI_NULL};
}

static void stop_counting(struct eventset *set)
{
    bool is_intact = set->id != PAPI_NULL;

    for (size_t i = 0; i < set->descriptor_count; i++)
        is_intact &= event_is_ours(set->descriptors[i]);
    if (is_intact) {
        introduce_thread();
        papi.stop(set->id, NULL);
        papi.cleanup_eventset(set->id);
        papi.destroy_eventset(&set->id);
        set->descriptor_count = 0;
    }
    abandon(set);
}

/* Only starting an event shows that it can be counted, and beside those before it. */
static const char *try_adding(const char *event)
{
    static bool has_tried_papi, has_papi;
    struct eventset trial = {this_thread.id, PAPI_NULL};

    if (!has_tried_papi)
        has_papi = load_papi();
    has_tried_papi = true;
    if (!has_papi)
        return PAPI_LIBRARY " could not be loaded";
    if (counters.count && strcmp(event, counters.names[0]) == 0)
        return "it is the first counter already";
    counters.names[counters.count++] = event;
    int result = start_counting(&trial);
    stop_counting(&trial);
    if (result == PAPI_OK)
        return NULL;
    counters.count--;
    return papi.strerror(result) ?: "PAPI refused it";
}

void counters_choose(const struct event_choice events[MAX_COUNTERS], bool complains)
{
    for (const struct event_choice *event = events; event < events + MAX_COUNTERS; event++) {
        const char *problem = *event->name ? try_adding(event->name) : NULL;
        if (!problem)
            continue;
        struct text note = TEXT(2 * MAX_EVENT_BYTES);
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
    if (start_counting(set) != PAPI_OK) {
        WARN_ONCE("a thread got no counters, so its counts are NA. Each takes descriptors: see 'ulimit -n'.");
        stop_counting(set);
    }
    return set;
}

struct counts counters_read(pid_t thread)
{
    struct eventset *set = counters.count ? find_set(thread) ?: add_set(thread) : NULL;
    long long values[MAX_COUNTERS] = {UNKNOWN_COUNT, UNKNOWN_COUNT};

    /* PAPI reads the group through its first descriptor, whoever's that is by now. */
    if (set && set->descriptor_count && !event_is_ours(set->descriptors[0])) {
        WARN_ONCE("the program has closed the counters' descriptors, so the counts from here on are NA.");
        abandon(set);
    }
    if (!set || set->id == PAPI_NULL || papi.read(set->id, values) != PAPI_OK)
        return (struct counts){{UNKNOWN_COUNT, UNKNOWN_COUNT}};
    return (struct counts){{values[0], values[1]}};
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
