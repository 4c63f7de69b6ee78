/* Opens a private PAPI with only the components that are wanted, and outlives it if it fails. The preloaded
 * library, liblsb and the command all do so here. For one thread at a time, and not for signal handlers. */
#pragma once

#include <locale.h>
#include <papi.h>

#include "preload/private/guard.h"

#define CPU_COMPONENT "perf_event"

/* clang-format off */
#define PAPI_FUNCTIONS(X) \
    X(library_init) X(thread_init) X(register_thread) X(unregister_thread) X(strerror) X(get_opt) \
    X(get_hardware_info) X(num_components) X(get_component_index) X(get_component_info) X(disable_component) \
    X(enum_cmp_event) X(event_name_to_code) X(event_code_to_name) X(get_event_info) \
    X(create_eventset) X(add_event) X(add_named_event) X(overflow) X(sprofil) X(start) X(read) X(stop) \
    X(cleanup_eventset) X(destroy_eventset)
/* clang-format on */
#define PAPI_MEMBER(name) __typeof__(PAPI_##name) *name;

struct private_papi {
    PAPI_FUNCTIONS(PAPI_MEMBER)
    struct link_namespace *space;
    struct link_map *library;
    __typeof__(uselocale) *uselocale;
    bool has_hung;
    char failure[400]; /* Once this says why, PAPI may not be called any more. */
};

struct papi_needs {
    const char *components; /* Their names, with commas between. */
    struct link_namespace *space;
    bool (*prepare)(void);                  /* If set, it runs before PAPI_library_init. */
    unsigned long (*identify_thread)(void); /* Set if several threads will call PAPI. */
};

/* Only the first call does anything. The others repeat its answer, unless PAPI has failed since. */
bool papi_open(struct private_papi *papi, const struct papi_needs *needs);

/* Initialises PAPI again in a forked child. */
bool papi_restart(struct private_papi *papi, const struct papi_needs *needs);

/* Both run work that calls PAPI, as in guard.h, and fail if PAPI does or has. The first is for what has not
 * been seen to work yet. */
bool papi_try(struct private_papi *papi, guarded_work *work, void *argument);
bool papi_call(struct private_papi *papi, guarded_work *work, void *argument);

/* The private libc never hears of new threads, so each does this before it calls PAPI. */
void papi_introduce_thread(const struct private_papi *papi);

/* NULL if this PAPI was built without it. */
PAPI_component_info_t *papi_component(const struct private_papi *papi, const char *name);

/* Adds the component that an event's name begins with, as in net:::lo:rx:bytes, or else fails. */
bool add_component_of(const char *event, struct text *component);
