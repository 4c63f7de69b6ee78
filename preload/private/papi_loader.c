#include "preload/private/papi_loader.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#include "preload/private/leftovers.h"
#include "preload/private/unknown_cpu.h"
#include "preload/sample/system.h"

struct opening {
    struct private_papi *papi;
    const struct papi_needs *needs;
};

static void give_up(struct private_papi *papi, const char *how, const char *why)
{
    struct text failure = text_over(papi->failure, sizeof papi->failure);

    TEXT_ADD(&failure, PAPI_LIBRARY " ", how, why);
}

static bool survives(struct private_papi *papi, const char *deed, const char *when)
{
    if (deed) {
        give_up(papi, deed, when);
        papi->has_hung = deed == guard_saw_hang;
    }
    return !*papi->failure;
}

bool papi_try(struct private_papi *papi, guarded_work *work, void *argument)
{
    return !*papi->failure && survives(papi, guard_against_failure(papi->space, work, argument), "");
}

bool papi_call(struct private_papi *papi, guarded_work *work, void *argument)
{
    return !*papi->failure && survives(papi, guard_against_exit(work, argument), "");
}

/* That sets up the thread's ctype tables. */
void papi_introduce_thread(const struct private_papi *papi)
{
    papi->uselocale(LC_GLOBAL_LOCALE);
}

PAPI_component_info_t *papi_component(const struct private_papi *papi, const char *name)
{
    int index = papi->get_component_index(name);

    return index < 0 ? NULL : (PAPI_component_info_t *)papi->get_component_info(index);
}

bool add_component_of(const char *event, struct text *component)
{
    const char *end = strstr(event, ":::");

    if (end)
        text_add_bytes(component, event, end - event);
    return end;
}

static bool find_functions(struct private_papi *papi)
{
    bool found_all = (papi->uselocale = dlsym(papi->library, "uselocale"));

#define FIND(name) found_all = found_all && (papi->name = dlsym(papi->library, "PAPI_" #name));
    PAPI_FUNCTIONS(FIND)
    return found_all;
}

/* As they start, components open libraries, run programs and scan devices. */
static void disable_other_components(const struct private_papi *papi, const char *wanted)
{
    for (int index = 0; index < papi->num_components(); index++)
        if (!list_holds(wanted, papi->get_component_info(index)->name))
            papi->disable_component(index);
}

static void initialise(void *argument)
{
    const struct opening *opening = argument;
    struct private_papi *papi = opening->papi;

    papi_introduce_thread(papi);
    int result = papi->library_init(PAPI_VER_CURRENT);
    if (result == PAPI_VER_CURRENT)
        result =
            opening->needs->identify_thread ? papi->thread_init(opening->needs->identify_thread) : PAPI_OK;
    if (result != PAPI_OK)
        give_up(papi, "did not start: ",
                papi->strerror(result) ?: "it is not the version that hotbin was built with");
}

static void load_and_initialise(void *argument)
{
    const struct opening *opening = argument;
    const struct papi_needs *needs = opening->needs;
    struct private_papi *papi = opening->papi;
    struct text reason = TEXT(sizeof papi->failure);

    papi->library = namespace_open(papi->space, PAPI_LIBRARY, &reason);
    if (!papi->library) {
        give_up(papi, "could not be loaded: ", reason.chars);
    } else if (!find_functions(papi)) {
        give_up(papi, "lacks a function that hotbin needs", "");
    } else if (needs->prepare && !needs->prepare()) {
        give_up(papi, "had no memory to start with", "");
    } else {
        disable_other_components(papi, needs->components);
        if (list_holds(needs->components, CPU_COMPONENT))
            accept_unknown_cpu(papi->library);
        initialise(argument);
    }
}

static const struct link_map *last_object(const struct link_map *object)
{
    while (object && object->l_next)
        object = object->l_next;
    return object;
}

bool papi_open(struct private_papi *papi, const struct papi_needs *needs)
{
    struct free_descriptors descriptors;

    if (papi->space || *papi->failure)
        return !*papi->failure;
    papi->space = needs->space;
    kernel_page_bytes = getauxval(AT_PAGESZ);
    const struct link_map *last = last_object(papi->space->libc);
    descriptors_note(&descriptors);
    const char *deed =
        guard_against_failure(papi->space, load_and_initialise, &(struct opening){papi, needs});
    bool works = survives(papi, deed, papi->library ? " as it started" : " as it was loaded");
    /* They would run unguarded, in the middle of the host's exit. */
    FOR_EACH_PRIVATE_OBJECT (object, last ? last->l_next : papi->space->libc)
        object_drop_destructors(object);
    /* perf_event keeps none open, so these belong to libraries that will not run again. */
    if (!works || strcmp(needs->components, CPU_COMPONENT) == 0)
        descriptors_close_new(&descriptors);
    dlerror();
    return works;
}

bool papi_restart(struct private_papi *papi, const struct papi_needs *needs)
{
    return papi_try(papi, initialise, &(struct opening){papi, needs});
}
